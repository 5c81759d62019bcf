"""How well some values fit a variable in each of its units."""

import math
from typing import cast

import polars as pl

from ml.clinical.catalogue import Variable


def as_numbers(text: pl.Series) -> pl.Series:
    """The cells that are numbers, read roughly: good enough to judge their size."""
    plain = text.str.strip_chars("<>=≤≥% ").str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False).drop_nulls().drop_nans()


def _converted(entry: Variable, unit: str, values: pl.Series) -> pl.Series:
    return (values - entry.offsets.get(unit, 0)) / entry.divisors.get(unit, 1)


def share_possible(entry: Variable, unit: str, values: pl.Series) -> float:
    return int(_converted(entry, unit, values).is_between(*entry.limits).sum()) / max(len(values), 1)


def likeliest_unit(entry: Variable, values: pl.Series) -> str | None:
    """The unit in which the median is nearest to normal. A hint for a person, never a decision."""
    values = values.filter(values > 0)
    if entry.normal is None or values.is_empty():
        return None
    typical = sum(entry.normal) / 2

    def distance(unit: str) -> float:
        median = cast(float, _converted(entry, unit, values).median())
        return abs(math.log(median / typical)) if median > 0 and typical > 0 else math.inf

    return min(entry.accepted_units, key=distance)
