"""For the bedside. It reads no clock and no running total, because length of stay leaks the label."""

from functools import partial

import numpy as np

from ml.arrays import Floats
from ml.hourly.boosting import STATE, boost
from ml.hourly.cohort import from_onset
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod
from ml.hourly.tradeoff import WINDOW_HOURS


def _worth(grid: Grid) -> Floats:
    """A septic patient's earlier hours count as neither: an early alert there is no false alarm."""
    hours = from_onset(grid)
    return np.select([hours >= -WINDOW_HOURS, np.isinf(hours)], [1.0, -1.0], 0)


METHOD = HourlyMethod(
    STATE, _worth, partial(boost, rounds=300, depth=5, rate=0.04, leaf=30, columns=0.2), for_bedside=True
)
