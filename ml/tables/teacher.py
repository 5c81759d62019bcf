"""The boosted model that a table imitates: its risks carry far less noise than the 0/1 outcomes do."""

from collections.abc import Sequence

import numpy as np
import xgboost

from ml.arrays import Floats
from ml.features.engine import Matrix
from ml.learners.boosting import boost
from ml.tables.columns import Column

_DIRECTIONS = {"rising": 1, "falling": -1}
_BINS = 32
# Depth, trees and learning rate. The two are averaged: one is nearly additive, the other sees interactions.
_MODELS = ((2, 200, 0.08), (4, 200, 0.04))


def teach(matrix: Matrix, labels: np.ndarray, columns: Sequence[Column], seed: int) -> Floats:
    """The teacher's log-odds for its own training rows."""
    data = xgboost.QuantileDMatrix(matrix, labels, max_bin=_BINS, nthread=1)
    shared = {
        "objective": "binary:logistic",
        "monotone_constraints": tuple(_DIRECTIONS.get(column.risk or "", 0) for column in columns),
        "subsample": 0.6,
        "colsample_bytree": 0.25,
        # A small cohort could otherwise never be split.
        "min_child_weight": min(5, len(labels) * labels.var() / 50),
        "reg_lambda": 10,
        "max_bin": _BINS,
        "seed": seed,
        "nthread": 1,
    }
    boosters = (
        boost(shared | {"max_depth": depth, "eta": rate}, data, trees) for depth, trees, rate in _MODELS
    )
    return np.mean([booster.predict(data, output_margin=True) for booster in boosters], 0, np.float64)
