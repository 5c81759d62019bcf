import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from ml.discharge import best
from ml.discharge.leaderboard import examples_at_discharge
from ml.discharge.uncertainty import Uncertainty
from ml.features.engine import Feature
from ml.learners.method import Settings
from ml.models.explanation import describe
from ml.models.model import RiskModel
from ml.models.training import fit_model, train
from ml.models.validation import validate
from ml.outcomes.registry import find_outcome
from tests.support.charts import reading, records
from tests.support.discharges import discharges, icu

OUTCOME = find_outcome("readmission-or-death-7d")


@pytest.fixture(scope="module")
def trained():
    return train(OUTCOME, [discharges()], Settings(short_stays=True))


@pytest.fixture(scope="module")
def examples():
    return examples_at_discharge(OUTCOME, [discharges()])


def test_the_report_compares_swift_and_sets_treatment_limits_apart(trained):
    assert trained.report["scores"][0]["key"] == "swift"
    assert "Treatment" in [breakdown["by"] for breakdown in trained.report["subgroups"]]


def test_a_stored_model_keeps_its_cohort_and_works_on_other_patients(trained):
    model = RiskModel.from_bytes(trained.model.to_bytes())
    figures = validate(model, [discharges(seed=1)])
    assert figures["stays"] + figures["trained_on_left_out"] == 260
    assert figures["auroc"] > 0.75


def test_only_candidates_get_a_risk(trained, examples):
    stays = [
        icu(name, 0, end, to, patient=name)
        for name, end, to in (
            ("left", 30, "ward"),
            ("short", 9, "ward"),
            ("in", None, None),
            ("ventilated", None, None),
        )
    ]
    readings = [
        reading("heart_rate", 90, 8 if s["stay_id"] == "short" else 29, stay_id=s["stay_id"]) for s in stays
    ]
    some = records(stays, [*readings, reading("ventilated", 1, stay_id="ventilated")])

    def scored(model):
        return set(model.predict(some).filter(pl.col("risk") > 0)["stay_id"])

    assert scored(trained.model) == {"left", "short", "in"}
    assert scored(fit_model(examples, Settings())) == {"left", "in"}


@pytest.mark.parametrize("name", best.CANDIDATES)
def test_every_candidate_is_data_and_explained_exactly(name, examples):
    scorer = best.CANDIDATES[name](examples, 0).calibrated(0.8, -1)
    stored = type(scorer).from_data(scorer.to_data())
    np.testing.assert_allclose(
        stored.contributions(examples.matrix).sum(axis=1), scorer.log_odds(examples.matrix), atol=1e-4
    )


def test_the_interval_narrows_with_more_events_and_widens_with_unstable_fits():
    def width(stays, wobble):
        random = np.random.default_rng(0)
        unseen = random.normal(-2.5, 1, stays)
        low, high = Uncertainty.learn(unseen, unseen + random.normal(0, wobble, (5, stays))).interval(
            expit(-2)
        )
        assert low < expit(-2) < high
        return high - low

    assert width(20000, 0) < width(1000, 0) < width(1000, 0.2)


@pytest.mark.parametrize(
    ("feature", "value", "words"),
    [
        (Feature("heart_rate", "max", 24), 120, "Heart rate, highest 120/min in the last 24 h"),
        (Feature("lactate", "last", 72), 3, "Lactate, latest 3.0 mmol/L"),
        (Feature("urine_output", "total", 24), 400, "Urine output, 400 mL in the last 24 h"),
        (Feature("ventilated", "hours_off"), 14, "Mechanical ventilation, stopped 14 h ago"),
        (Feature("ventilated", "hours_off"), np.nan, "Mechanical ventilation, none recorded"),
    ],
)
def test_windows_are_worded_from_now(feature, value, words):
    assert describe(feature, value, None) == words
