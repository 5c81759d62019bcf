import numpy as np
import pytest
import xgboost

from ml import working
from ml.errors import InputError
from ml.learners.boosting import boost
from ml.working import in_parallel, only_while

SAMPLING = {"objective": "binary:logistic", "subsample": 0.5, "colsample_bytree": 0.5, "nthread": 1}


def rows():
    matrix = np.random.default_rng(0).normal(size=(300, 6))
    return xgboost.DMatrix(matrix, matrix.sum(axis=1) > 0, nthread=1)


def test_fits_side_by_side_grow_the_trees_that_they_would_alone(monkeypatch):
    monkeypatch.setattr(working, "cpu_count", lambda: 3)
    seeds = [SAMPLING | {"seed": seed} for seed in range(6)]
    together = in_parallel(lambda parameters: boost(parameters, rows(), 30).save_raw(), seeds)
    assert together == [xgboost.train(parameters, rows(), 30).save_raw() for parameters in seeds]


def test_cancelling_stops_fits_that_are_under_way(monkeypatch):
    monkeypatch.setattr(working, "ASK_EVERY_SECONDS", 0.01)
    answers = iter([True, True, False])
    with only_while(lambda: next(answers)), pytest.raises(InputError, match="cancelled"):
        in_parallel(lambda _: boost(SAMPLING, rows(), 10**6), range(4))
    assert boost(SAMPLING, rows(), 2).num_boosted_rounds() == 2
