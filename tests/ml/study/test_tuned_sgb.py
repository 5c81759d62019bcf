import numpy as np
import polars as pl
import pytest

from ml.features.engine import Feature
from ml.learners.method import Settings
from ml.models.examples import Examples
from ml.outcomes.registry import find_outcome
from ml.study import tuned_sgb
from ml.study.selection import lasso

FEATURES = [Feature("metastatic_cancer"), Feature("lactate", "max", 24), Feature("sodium", "max", 24)]


@pytest.fixture(scope="module")
def examples():
    """Cancer is recorded only when present, lactate is never missing and rarely high, and sodium is noise."""
    random = np.random.default_rng(0)
    has_cancer, is_shocked = random.random((2, 500)) < 0.2
    labels = (random.logistic(size=500) < 3 * has_cancer + 3 * is_shocked - 2).astype(np.int8)
    columns = [np.where(has_cancer, 1, np.nan), np.where(is_shocked, 8, 1), random.normal(140, 4, 500)]
    stays = pl.DataFrame({"patient_id": np.arange(500), "label": labels})
    return Examples(find_outcome("one-year-death"), stays, FEATURES, np.float32(columns).T, {})


@pytest.fixture(scope="module")
def fit(examples):
    return tuned_sgb.fit(examples, Settings())


def test_an_unticked_flag_and_an_unrecorded_one_both_mean_no(fit):
    yes, no, unrecorded = fit.scorer.log_odds(np.float32([[1, 1, 140], [0, 1, 140], [np.nan, 1, 140]]))
    assert unrecorded == no < yes - 1.5


def test_a_value_never_missing_in_training_is_taken_as_typical_when_it_is(fit):
    typical, missing = fit.scorer.log_odds(np.float32([[0, 1, 140], [0, np.nan, 140]]))
    assert missing == pytest.approx(typical, abs=0.1)


def test_early_stopping_sets_the_trees_and_importance_sums_to_100(fit):
    assert 10 < fit.scorer.booster.num_boosted_rounds() == fit.details["trees"] < 1000
    importance = tuned_sgb.relative_importance(fit)
    assert importance.sum() == pytest.approx(100)
    assert importance.argmin() == 2


def test_lasso_keeps_the_causes_and_drops_the_noise(examples):
    coefficients, penalty = lasso(examples, seed=0)
    assert np.sign(coefficients).tolist() == [1, 1, 0]
    assert penalty > 0
