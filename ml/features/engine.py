"""The feature engine. Training, batch scoring and the bedside all call `compute_features`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Floats
from ml.clinical.catalogue import STAY_FACTS
from ml.features.asof import AsOf
from ml.features.statistics import STATISTICS

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Feature:
    """A statistic of a variable from `hours` (None: any time) to `ending` hours before the moment."""

    variable: str
    statistic: str = "last"
    hours: float | None = None
    ending: float = 0
    # Summarise `AsOf.hourly` instead of every value, so that a monitor's feed looks like a chart.
    hourly: bool = False

    @cached_property
    def name(self) -> str:
        if self.variable in STAY_FACTS:
            return self.variable
        start = "all" if self.hours is None else f"{self.hours:g}h"
        span = start + (f"-{self.ending:g}h" if self.ending else "")
        return f"{self.variable}.{self.statistic}.{span}" + (".hourly" if self.hourly else "")

    def values(self, view: AsOf) -> Floats:
        if self.variable in STAY_FACTS:
            return view.fact(self.variable)
        window = (view.hourly if self.hourly else view.window)(self.variable, self.hours, self.ending)
        if not len(window):
            return np.full(len(view), np.nan)
        return window.per_row(STATISTICS[self.statistic](window), len(view))


def compute_features(view: AsOf, features: Sequence[Feature]) -> Matrix:
    """One row per moment and one column per feature; what was not measured is NaN."""
    matrix = np.empty((len(view), len(features)), np.float32, order="F")
    for column, feature in enumerate(features):
        # Models of one landmark mostly read the same features.
        if feature not in view.computed:
            view.computed[feature] = feature.values(view)
        matrix[:, column] = view.computed[feature]
    return matrix
