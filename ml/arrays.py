"""Text columns as small integers, and the one ordering of measurements."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def encode(column: pl.Series) -> tuple[Integers, list[str]]:
    """Each row's index into the column's distinct texts, and those texts. Null counts as empty text."""
    categories = column.cast(pl.Categorical)
    if categories.has_nulls():
        categories = categories.fill_null("")
    codes = categories.to_physical().to_numpy()
    example = np.full(codes.max(initial=0) + 1, -1)
    example[codes] = np.arange(len(codes))
    used = np.flatnonzero(example >= 0)
    texts = categories.gather(example[used]).to_list()
    example[used] = np.arange(len(used))
    return example[codes], texts


def positions(column: pl.Series, among: Sequence[str]) -> Integers:
    """Where each row's text stands among these; −1 if it does not."""
    codes, texts = encode(column)
    position = {text: index for index, text in enumerate(among)}
    return np.array([position.get(text, -1) for text in texts], np.int64)[codes]


def microseconds(column: pl.Series) -> Integers:
    return column.to_physical().to_numpy()


def _stable_order(codes: Integers) -> Integers:
    # NumPy sorts 16-bit keys by radix, in linear time.
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def measurement_order(variable: Integers, stay: Integers, time: Integers, value: Floats) -> Integers:
    """The order by variable, stay, time and value, found quickly when each series is already in time order.

    Ordering by value too makes results independent of the order in which values arrived.
    """
    order = _stable_order(stay)
    order = order[_stable_order(variable[order])]
    series = (variable * (stay.max(initial=0) + 1) + stay)[order]
    same_series = series[1:] == series[:-1]
    step = np.diff(time[order])
    if (same_series & (step < 0)).any():
        by_time = np.argsort(time)
        return by_time[measurement_order(variable[by_time], stay[by_time], time[by_time], value[by_time])]
    tied = np.concatenate([[False], same_series & (step == 0), [False]])
    members = np.flatnonzero(tied[:-1] | tied[1:]) if len(order) else order
    rows = order[members]
    order[members] = rows[np.lexsort((value[rows], np.cumsum(~tied[members])))]
    return order
