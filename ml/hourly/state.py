"""What `best` and `challenge` both read: a patient's state and recent course."""

from collections.abc import Sequence

from ml.features.engine import Feature
from ml.hourly.signals import MEASURED, VITALS

_SUMMARIES = ("bun_creatinine_ratio", "pulse_pressure", "sf_ratio", "sofa_points")
_FAST = (*VITALS, "shock_index", "sirs_points", "news2_points")
_COURSE = (
    *((statistic, hours) for statistic in ("mean", "min", "max") for hours in (6, 24)),
    ("variance", 12),
    ("above_mean", 24),
    ("change", 3),
)
_SLOW = ("fio2", "ph", "paco2", "lactate", "bun", "creatinine", "bilirubin", "glucose", "wbc", "platelets")
ORDERED = ("added_oxygen", "blood_gases", "blood_tests", "lactate", "paco2", "wbc", "bilirubin")

# For a patient who does not change, none of these changes either, however long the stay.
STATE = [
    *(Feature(name) for name in ("age", "sex", *MEASURED, *_SUMMARIES, *_FAST[len(VITALS) :])),
    *(Feature(name, statistic, hours) for name in _FAST for statistic, hours in _COURSE),
    *(Feature(name, "above_mean", 48) for name in _SLOW),
    *(Feature("sofa_points", "above_min", hours) for hours in (6, 24)),
]


def ordering(names: Sequence[str]) -> list[Feature]:
    """That someone asked for a test in the last day says much, whatever its result."""
    since = [Feature(name, "since", 24) for name in names]
    return since + [Feature(name, "rate", hours) for name in names for hours in (8, 24)]
