"""For the bedside. It reads no clock and no running total, because length of stay leaks the label."""

import numpy as np

from ml.arrays import Floats
from ml.features.engine import Feature
from ml.hourly.boosting import ORDERED, STATE, Boosting, ordering
from ml.hourly.cohort import from_onset
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod
from ml.hourly.tradeoff import WINDOW_HOURS

_SIGNS = ("heart_rate", "respiratory_rate", "shock_index", "sirs_points", "news2_points", "lactate")
# Left alone, trees lean on what marks a patient out for days, and hardly move when one suddenly worsens.
_FAVOURED = {Feature(name): 4 for name in (*_SIGNS, "temperature", "wbc")}
_RISING = {
    feature
    for feature in STATE
    if (feature.variable in (*_SIGNS, "fio2") and feature.statistic in ("last", "max", "mean", "above_mean"))
    or (feature.variable == "temperature" and feature.statistic in ("max", "above_mean"))
}


def _worth(grid: Grid) -> Floats:
    """A septic patient's earlier hours count as neither: an early alert there is no false alarm."""
    hours = from_onset(grid)
    return np.select([hours >= -WINDOW_HOURS, np.isinf(hours)], [1.0, -1.0], 0)


METHOD = HourlyMethod(
    [*STATE, *ordering((*ORDERED, "etco2"))],
    _worth,
    Boosting(depth=5, leaf=30, columns=0.15, favoured=_FAVOURED, rising=_RISING),
    for_bedside=True,
)
