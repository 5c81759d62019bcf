"""Turning features into terms: which way risk may move with each, and what "not measured" counts as."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ml.clinical.catalogue import Variable, variable
from ml.features.engine import Feature, Matrix
from ml.models.terms import Term

_QUANTILES = (0.002, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.998)
_RAREST = 0.002
_BEDSIDE_HOURS = 12
# Support that stopped this long ago counts like none.
_WEANED_HOURS = 72
_RATIO = "bun_creatinine_ratio"


@dataclass(frozen=True)
class Shape:
    """The stretch of a feature's values that one term reads."""

    # 1 if risk rises with the value, -1 if it falls, 0 if the data decide.
    direction: int
    low: float = -np.inf
    high: float = np.inf
    # Unmeasured counts as the mean of those measured, but never as better than this value...
    no_better_than: float | None = None
    # ...unless no record has a plain meaning, such as no treatment.
    absent: float | None = None


def is_bedside(entry: Variable) -> bool:
    """Whether it is charted round the clock, at a pace that differs between hospitals."""
    return entry.kind == "reading" and entry.fresh_hours <= _BEDSIDE_HOURS


def is_lab(entry: Variable) -> bool:
    """Whether it is measured now and then, when someone asks."""
    return entry.kind == "reading" and not is_bedside(entry)


def shapes(feature: Feature) -> list[Shape]:
    entry = variable(feature.variable)
    direction = {"rising": 1, "falling": -1}.get(entry.risk or "", 0)
    if feature.statistic == "change":
        return [Shape(direction, absent=0)]
    if feature.statistic == "hours_off":
        return [Shape(-direction, high=_WEANED_HOURS, absent=_WEANED_HOURS)]
    if feature.statistic in ("variance", "slope"):
        return [Shape(0)]
    if entry.kind == "flag" or (entry.holds and entry.group in ("support", "respiratory")):
        untreated = (entry.normal or entry.limits)[0]
        return [Shape(direction, low=untreated, absent=untreated)]
    if entry.normal is None:
        return [Shape(direction)]

    low, high = entry.normal
    if entry.name == _RATIO:
        high = _normal("bun")[1] / _normal("creatinine")[0]
    if direction:
        return [Shape(direction, no_better_than=high if direction > 0 else low)]
    if is_bedside(entry):
        middle = (low + high) / 2
        return [Shape(-1, high=middle, no_better_than=low), Shape(1, low=middle, no_better_than=high)]
    return [Shape(-1, high=low), Shape(1, low=high)]


def learn_terms(features: Sequence[Feature], matrix: Matrix) -> list[Term]:
    terms = []
    for column, feature in enumerate(features):
        # Without a creatinine, the ratio is the highest that a normal one could give.
        bun = replace(feature, variable="bun")
        has_stand_in = feature.variable == _RATIO and bun in features
        stand_in = (features.index(bun), 1 / _normal("creatinine")[0]) if has_stand_in else None
        terms += [replace(term, stand_in=stand_in) for term in _terms(column, feature, matrix[:, column])]
    return terms


def _terms(column: int, feature: Feature, recorded: np.ndarray) -> Iterator[Term]:
    """Scores are normal scores of rank, so that skewed values and outliers need no special care."""
    for shape in shapes(feature):
        values = recorded if shape.absent is None else np.nan_to_num(recorded, nan=shape.absent)
        values = np.sort(np.clip(values[~np.isnan(values)], shape.low, shape.high))
        if not len(values) or values[0] == values[-1]:
            continue
        knots = np.unique(np.quantile(values, _QUANTILES, method="inverted_cdf"))
        knots = knots if len(knots) > 1 else values[[0, -1]]
        rank = (np.searchsorted(values, knots) + np.searchsorted(values, knots, side="right")) / 2
        scores = ndtri(np.clip(rank / len(values), _RAREST, 1 - _RAREST)) * (shape.direction or 1)

        # In the features' own precision: a tree can split between 1.2 and its nearest single-precision value.
        assumed = values if shape.absent is None else np.float32(shape.absent)
        unmeasured = np.interp(assumed, knots, scores).mean()
        if shape.no_better_than is not None:
            unmeasured = max(unmeasured, np.interp(np.float32(shape.no_better_than), knots, scores))
        yield Term(column, knots.tolist(), scores.tolist(), float(unmeasured), bool(shape.direction))


def _normal(name: str) -> tuple[float, float]:
    normal = variable(name).normal
    assert normal
    return normal
