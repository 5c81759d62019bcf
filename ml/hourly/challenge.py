"""For the Challenge 2019's utility, clock and all. Each hour counts for what an alert would gain or lose."""

from ml.arrays import Floats
from ml.features.engine import Feature
from ml.hourly.boosting import ORDERED, STATE, Boosting, ordering
from ml.hourly.cohort import from_onset
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod
from ml.hourly.utility import gains

_CHARTED = (*ORDERED, "ptt", "phosphate", "etco2", "sao2", "temperature", "glucose")
_FEATURES = [
    *STATE,
    *ordering(_CHARTED),
    Feature("hours_in_icu"),
    Feature("hours_before_icu"),
    *(Feature(name, "count") for name in (*_CHARTED, "heart_rate", "bun")),
    *(Feature(name, "rate") for name in ORDERED[:5]),
    *(Feature("blood_tests", "total", hours) for hours in (6, 24)),
]


def _worth(grid: Grid) -> Floats:
    return gains(from_onset(grid))


METHOD = HourlyMethod(
    _FEATURES, _worth, Boosting(depth=6, leaf=60, columns=0.1, favoured={Feature("hours_in_icu"): 10})
)
