"""Features as a reader of a report knows them."""

from ml.clinical.catalogue import STAY_FACTS, variable
from ml.features.engine import Feature

_WORDS = {"min": "lowest", "max": "highest", "last": "latest", "slope": "trend"}


def feature_label(feature: Feature, hours: float) -> str:
    """`Lactate, lowest`. `hours` is the moment of prediction, to place windows by."""
    entry = variable(feature.variable)
    if feature.variable in STAY_FACTS or entry.kind == "flag":
        return entry.label
    label = f"{entry.label}, {_WORDS.get(feature.statistic, feature.statistic)}"
    start = 0 if feature.hours is None else max(hours - feature.hours, 0)
    return f"{label} in hours {start:g}–{hours - feature.ending:g}" if start or feature.ending else label


def feature_unit(feature: Feature) -> str:
    unit = variable(feature.variable).unit
    return unit and {"variance": f"({unit})²", "slope": f"{unit} an hour"}.get(feature.statistic, unit)


def levels(feature: Feature) -> tuple[str, ...]:
    """The names of the values 0, 1, 2..., if the feature's values are such steps."""
    entry = variable(feature.variable)
    if feature.statistic not in ("first", "last", "min", "max"):
        return ()
    return ("no", "yes") if entry.kind == "flag" else entry.levels
