"""How a report writes its features and numbers."""

from collections.abc import Mapping

from ml.clinical.catalogue import STAY_FACTS, variable
from ml.features.engine import Feature

UNAVAILABLE = "unavailable"
METRICS = {"auroc": "AUROC", "auprc": "AUPRC", "accuracy": "Accuracy", "brier": "Brier score"}
_WORDS = {"min": "lowest", "max": "highest", "last": "latest", "slope": "trend"}


def feature_label(feature: Feature, hours: float | None) -> str:
    """`Lactate, lowest`. `hours` is the moment of prediction, to place windows by, if it is a fixed hour."""
    entry = variable(feature.variable)
    if feature.statistic == "hours_off":
        return f"{entry.label}, hours since stopping"
    if feature.variable in STAY_FACTS or entry.kind == "flag":
        return entry.label
    label = f"{entry.label}, {_WORDS.get(feature.statistic, feature.statistic)}"
    if hours is None:
        return label if feature.hours is None else f"{label} in the last {feature.hours:g} h"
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


def number(value: float | None, decimals: int = 3, sign: str = "") -> str:
    return UNAVAILABLE if value is None else f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def interval(estimate: Mapping[str, float | None] | None, sign: str = "") -> str:
    """`0.771 to 0.809`, or nothing if the stays were too few for an interval."""
    if not estimate or estimate["low"] is None:
        return ""
    return f"{number(estimate['low'], sign=sign)} to {number(estimate['high'], sign=sign)}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
