"""For the bedside. It reads no clock and no running total, because length of stay leaks the label."""

import numpy as np
import xgboost

from ml.arrays import Floats
from ml.features.engine import Feature
from ml.hourly.cohort import from_onset
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod, Sample
from ml.hourly.state import ORDERED, STATE, ordering
from ml.hourly.tradeoff import WINDOW_HOURS
from ml.learners.boosting import boost
from ml.models.scorer import Scorer
from ml.models.trees import BoostedTrees

_SIGNS = ("heart_rate", "respiratory_rate", "shock_index", "sirs_points", "news2_points", "lactate")
# Left alone, trees lean on what marks a patient out for days, and hardly move when one suddenly worsens.
_FAVOURED = {Feature(name): 4 for name in (*_SIGNS, "temperature", "wbc")}
# Their rise can never lower the risk.
_RISING = {
    feature
    for feature in STATE
    if (feature.variable in (*_SIGNS, "fio2") and feature.statistic in ("last", "max", "mean", "above_mean"))
    or (feature.variable == "temperature" and feature.statistic in ("max", "above_mean"))
}
_BINS, _ROUNDS, _LEAF = 32, 300, 30


def _worth(grid: Grid) -> Floats:
    """A septic patient's earlier hours count as neither: an early alert there is no false alarm."""
    hours = from_onset(grid)
    return np.select([hours >= -WINDOW_HOURS, np.isinf(hours)], [1.0, -1.0], 0)


def _learn(sample: Sample, seed: int) -> list[Scorer]:
    leaf = sample.leaf(_LEAF)
    parameters = {
        "objective": "binary:logistic",
        "max_depth": 5,
        "eta": 0.04,
        "subsample": 0.6,
        "colsample_bytree": 0.15,
        "min_child_weight": leaf,
        "reg_lambda": 3 * leaf,
        "monotone_constraints": tuple(int(feature in _RISING) for feature in sample.features),
        "max_bin": _BINS,
        "seed": seed,
        "nthread": 1,
    }
    rows = xgboost.QuantileDMatrix(
        sample.matrix,
        sample.labels,
        weight=sample.weights_per_positive,
        feature_weights=[_FAVOURED.get(feature, 1) for feature in sample.features],
        max_bin=_BINS,
        nthread=1,
    )
    return [BoostedTrees(boost(parameters, rows, _ROUNDS))]


METHOD = HourlyMethod([*STATE, *ordering((*ORDERED, "etco2"))], _worth, _learn, for_bedside=True)
