import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from ml.errors import InputError
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from ml.hourly.training import trade_off
from ml.hourly.warner import Warner
from ml.learners.method import Settings
from ml.learners.registry import HOURLY_METHODS
from ml.localising.comparison import Entrant, compare
from ml.localising.ways import CANDIDATE
from ml.models.model import RiskModel
from ml.models.training import train
from ml.models.validation import validate
from ml.outcomes.registry import find_outcome
from tests.support.charts import records
from tests.support.hourly import cohort, cohort_rows

OUTCOME = find_outcome("sepsis-onset")


@pytest.fixture(scope="module")
def patients():
    return cohort()


@pytest.fixture(scope="module")
def best(patients):
    return train(OUTCOME, [patients], Settings()).model


@pytest.mark.parametrize("method", HOURLY_METHODS)
def test_each_method_learns_and_survives_storage(patients, method):
    trained = train(OUTCOME, [patients], Settings(method))
    assert json.loads(json.dumps(trained.report, allow_nan=False))["performance"]["auroc"] > 0.9
    assert trained.report["performance"]["alerts"]["caught"] == 1

    model = RiskModel.from_bytes(trained.model.to_bytes())
    assert model.predict(patients).equals(trained.model.predict(patients))
    grid = Grid.of(patients, with_hours(patients).head(1), MEASURED)
    matrix = compute_hourly(grid, model.features, Warner(model).means)
    np.testing.assert_allclose(
        model.scorer.contributions(matrix).sum(axis=1), model.scorer.log_odds(matrix), atol=1e-4
    )


def test_a_model_that_reads_the_clock_is_barred_from_the_ward_however_good_it_looks(best):
    clocked = replace(best, card=best.card | {"details": best.card["details"] | {"for_bedside": False}})
    for model, is_barred in ((best, False), (clocked, True)):
        found = compare({CANDIDATE: Entrant(model)}, [cohort(90, seed=1, prefix="new")]).result
        assert ["length of the stay" in str(way["barriers"]) for way in found["ways"]] == [is_barred] * 2
    assert found["recommended"] is None


def test_evaluation_leaves_out_the_training_patients(best, patients):
    found = validate(best, [patients, cohort(21, seed=1, prefix="new")])
    assert (found["stays"], found["events"], found["trained_on_left_out"]) == (21, 7, 60)
    with pytest.raises(InputError, match="trained on all 60"):
        validate(best, [patients])


def test_risks_do_not_depend_on_the_labels(best, patients):
    stays, readings = cohort_rows()
    unlabelled = records(stays, [row for row in readings if row["variable"] != "sepsis"])
    assert best.predict(unlabelled).equals(best.predict(patients))


def test_a_unit_without_labels_still_sees_how_many_alerts_it_would_get(best):
    stays, readings = cohort_rows(24, seed=2)
    found = trade_off(best, [records(stays, [row for row in readings if row["variable"] != "sepsis"])], 1.5)
    assert (found["in_use"]["threshold"], found["in_use"]["episodes"]) == (1.5, 0)
    points = pl.DataFrame(found["curve"])
    assert points["episodes"].max() > 20
    assert not points["caught"].count() + points["ppv"].count()
    with pytest.raises(InputError, match="needs at least 20"):
        trade_off(best, [cohort(5, seed=3)], 0.1)


def test_a_method_of_the_other_kind_of_outcome_is_refused(patients):
    with pytest.raises(InputError, match="choose from best, challenge"):
        train(OUTCOME, [patients], Settings("sgb"))
    with pytest.raises(InputError, match="no method 'challenge'"):
        train(find_outcome("hospital-death-24h"), [patients], Settings("challenge"))
