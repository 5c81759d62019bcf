from dataclasses import replace

import numpy as np
import pytest

from ml.errors import InputError
from ml.learners.method import Settings
from ml.models.model import RiskModel
from ml.models.starters import starter_files
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import find_outcome
from ml.tables.building import explore, finalise
from ml.tables.inputs import describe, features, usable
from ml.tables.table import Table
from tests.support.charts import records
from tests.support.cohorts import sepsis_rows

OUTCOME = find_outcome("one-year-death")
SETTINGS = Settings("score-table")


@pytest.fixture(scope="module")
def cohort():
    return records(*sepsis_rows(300))


@pytest.fixture(scope="module")
def examples(cohort):
    return examples_for(OUTCOME, [cohort], SETTINGS)


@pytest.mark.parametrize("method", ["score-table", "logit-omp"])
def test_a_trained_table_survives_storage_and_explains_itself(examples, method):
    model = RiskModel.from_bytes(fit_model(examples, Settings(method, terms=5)).to_bytes())
    matrix = examples.columns(model.features).matrix
    assert model.scorer.terms == 5
    assert {"age", "lactate"} <= Table.of(model).variables
    assert model.scorer.contributions(matrix).sum(axis=1) == pytest.approx(model.scorer.log_odds(matrix))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"terms": 0}, "from 1 to 100"),
        ({"terms": 101}, "from 1 to 100"),
        ({"variables": ["age"]}, "allow more variables"),
    ],
)
def test_a_table_that_cannot_be_made_is_refused(cohort, settings, complaint):
    settings = replace(SETTINGS, **settings)
    with pytest.raises(InputError, match=complaint):
        fit_model(examples_for(OUTCOME, [cohort], settings), settings)


def test_urine_is_only_totalled_and_treatment_limits_never_score():
    offered = features(OUTCOME, ["urine_output", "treatment_limit", "weight"])
    assert [feature.name for feature in offered if feature.hours] == ["urine_output.total.24h"]


def test_a_drug_that_was_never_charted_counts_as_not_given():
    assert describe(features(OUTCOME, ["norepinephrine"])[-1]).normal == (0, 0)


def test_respiratory_rate_is_left_out_when_the_ventilated_have_none(examples):
    offered = features(OUTCOME, ["respiratory_rate", "ventilated"])[-2:]
    ventilated = np.arange(len(examples)) < 60

    def kept(rates):
        found, notes = usable(
            replace(examples, features=offered, matrix=np.column_stack([rates, ventilated]))
        )
        return [feature.variable for feature in found.features], len(notes)

    assert kept(np.full(len(examples), 20.0)) == (["respiratory_rate", "ventilated"], 0)
    assert kept(np.where(ventilated, np.nan, 20)) == (["ventilated"], 1)


def test_the_final_tests_patients_have_no_part_in_the_search():
    stays, readings, diagnoses = sepsis_rows(140)
    stays = [stay | {"patient_id": f"patient-{number // 2}"} for number, stay in enumerate(stays)]
    stays = [stay | {"died_at": stays[number // 2 * 2]["died_at"]} for number, stay in enumerate(stays)]

    def search(readings):
        return explore(OUTCOME, [records(stays, readings, diagnoses)], SETTINGS, "sofa", print)

    found = search(readings)
    patients = [{int(stay.split("-")[1]) // 2 for stay in part} for part in found.split.values()]
    assert sum(map(len, patients)) == len(set.union(*patients))
    assert len(found.workbench.labels) == len(found.split["fit"]) + len(found.split["validation"])
    altered = [
        row | {"value": row["value"] * 0.9} if row["stay_id"] in found.split["test"] else row
        for row in readings
    ]
    assert search(altered).findings == found.findings


def test_finalising_needs_the_stays_that_the_table_was_built_from(cohort, examples):
    table = Table.of(fit_model(examples, SETTINGS))
    split = {"fit": examples.stays["stay_id"].to_list(), "validation": [], "test": ["withdrawn"]}
    with pytest.raises(InputError, match="build it again"):
        finalise(table, OUTCOME, [cohort], SETTINGS, "", split, print)


@pytest.mark.parametrize("outcome", ["hospital-death-24h", "hospital-death-48h", "one-year-death"])
def test_a_believable_starter_table_ships(outcome):
    table = Table.of(RiskModel.from_bytes(starter_files()[f"starter:{outcome}-table"].read_bytes()))
    assert "respiratory_rate" not in table.variables
    for feature, bands in table.items.items():
        assert min(bands.points) == 0
        if normal := describe(feature).normal:
            assert bands.score(sum(normal) / 2) == bands.missing == 0
