"""After Nanjing University's entry to the Challenge 2019: each learner gets every positive hour and an equal
draw of the negative ones."""

from collections.abc import Callable
from functools import partial

import numpy as np
import xgboost

from ml.arrays import Floats
from ml.features.engine import Feature, Matrix
from ml.hourly.cohort import labels_of
from ml.hourly.grid import FACTS, Grid
from ml.hourly.method import HourlyMethod, Sample
from ml.hourly.signals import MEASURED, VITALS
from ml.hourly.timeline import Mask
from ml.learners.boosting import boost
from ml.models.committee import LightTrees
from ml.models.scorer import Scorer
from ml.models.trees import BoostedTrees

BaseLearner = Callable[[Matrix, Mask, int], Scorer]

_LEARNERS = 5
_TREES = 80
_FOLLOWED = (*VITALS, "fio2", "ph", "lactate", "wbc", "creatinine", "bun")
_STATISTICS = (
    *((difference, hours) for difference in ("change", "second_change") for hours in (1, 12, 24)),
    *(("total", hours) for hours in (None, 6, 12)),
    *((running, None) for running in ("mean", "median", "min", "max", "variance", "variation")),
    ("smoothed", 6),
    ("ramp", 6),
)
_FEATURES = [Feature(name) for name in (*FACTS, "hours_in_icu", *MEASURED)] + [
    Feature(name, statistic, hours) for name in _FOLLOWED for statistic, hours in _STATISTICS
]


def _xgboost(matrix: Matrix, labels: Mask, seed: int, rounds: int = _TREES, **changes: float) -> Scorer:
    parameters = {
        "objective": "binary:logistic",
        "max_depth": 4,
        "eta": 0.08,
        "subsample": 0.7,
        "colsample_bytree": 0.3,
        "min_child_weight": len(labels) / 1000,
        "max_bin": 32,
        "seed": seed,
        "nthread": 1,
    }
    rows = xgboost.QuantileDMatrix(matrix, labels, max_bin=32, nthread=1)
    return BoostedTrees(boost(parameters | changes, rows, rounds))


def _forest(matrix: Matrix, labels: Mask, seed: int) -> Scorer:
    """XGBoost's random forest mode, because its trees can be stored as data and scikit-learn's cannot."""
    deep = {
        "num_parallel_tree": _TREES // 2,
        "max_depth": 8,
        "colsample_bytree": 0.5,
        "colsample_bynode": 0.2,
    }
    return _xgboost(matrix, labels, seed, rounds=1, eta=1, **deep)


def _lightgbm(matrix: Matrix, labels: Mask, seed: int) -> Scorer:
    import lightgbm

    parameters = {
        "objective": "binary",
        "num_leaves": 16,
        "learning_rate": 0.08,
        "feature_fraction": 0.3,
        "min_data_in_leaf": max(len(labels) // 200, 5),
        "max_bin": 32,
        "seed": seed,
        "num_threads": 1,
        "verbosity": -1,
    }
    return LightTrees(lightgbm.train(parameters, lightgbm.Dataset(matrix, labels), _TREES).model_to_string())


def _worth(grid: Grid) -> Floats:
    return np.where(labels_of(grid), 1.0, -1.0)


def _learn(base: BaseLearner, sample: Sample, seed: int) -> list[Scorer]:
    random = np.random.default_rng(seed)
    positives, negatives = np.flatnonzero(sample.labels), np.flatnonzero(~sample.labels)
    draws = (np.append(positives, random.permutation(negatives)[: len(positives)]) for _ in range(_LEARNERS))
    return [base(sample.matrix[rows], sample.labels[rows], seed + n) for n, rows in enumerate(draws)]


XGBOOST, FOREST, LIGHTGBM = (
    HourlyMethod(_FEATURES, _worth, partial(_learn, base), imputes=True)
    for base in (_xgboost, _forest, _lightgbm)
)
