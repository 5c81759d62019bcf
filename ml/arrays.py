"""Text columns as small integers, and the one ordering of measurements."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def _look_up(column: pl.Series, number: Callable[[list[str]], Iterable[int]]) -> tuple[Integers, list[str]]:
    categories = column.cast(pl.Categorical)
    if categories.has_nulls():
        categories = categories.fill_null("")
    codes = categories.to_physical().to_numpy().astype(np.int64)
    example = np.full(codes.max(initial=0) + 1, -1)
    example[codes] = np.arange(len(codes))
    used = np.flatnonzero(example >= 0)
    texts = categories.gather(example[used]).to_list()
    example[used] = list(number(texts))
    return example.take(codes), texts


def encode(column: pl.Series) -> tuple[Integers, list[str]]:
    """Each row's index into the column's distinct texts, and those texts. Null counts as empty text."""
    return _look_up(column, lambda texts: range(len(texts)))


def positions(column: pl.Series, among: Sequence[str]) -> Integers:
    """Where each row's text stands among these; −1 if it does not."""
    position = {text: index for index, text in enumerate(among)}
    return _look_up(column, lambda texts: (position.get(text, -1) for text in texts))[0]


def rows_at(frame: pl.DataFrame, rows: Integers) -> pl.DataFrame:
    """`frame[rows]`, by NumPy where it can, which is about three times as fast."""

    def taken(column: pl.Series) -> pl.Series:
        if not column.count():
            return column.clear(len(rows))
        if column.has_nulls() or not column.to_physical().dtype.is_numeric():
            return column.gather(rows)
        physical = pl.Series(column.name, column.to_physical().to_numpy().take(rows))
        return (
            physical.cat.to(column.dtype) if column.dtype == pl.Categorical else physical.cast(column.dtype)
        )

    return pl.DataFrame([taken(column) for column in frame.iter_columns()])


def microseconds(column: pl.Series) -> Integers:
    return column.to_physical().to_numpy()


def measurement_order(variable: Integers, stay: Integers, time: Integers, value: Floats) -> Integers:
    """The order by variable, stay, time and value, found quickly when it is nearly there already.

    Ordering by value too makes results independent of the order in which values arrived.
    """
    series = variable * (stay.max(initial=0) + 1) + stay
    # NumPy sorts keys of up to 16 bits by radix, in linear time.
    order = np.argsort(series.astype(np.min_scalar_type(series.max(initial=0))), kind="stable")
    series, time = series[order], time[order]
    same_series = series[1:] == series[:-1]

    is_jumbled = np.zeros(series.max(initial=0) + 1, bool)
    is_jumbled[series[1:][same_series & (time[1:] < time[:-1])]] = True
    if is_jumbled.any():
        jumbled = np.flatnonzero(is_jumbled[series])
        # Complex numbers sort by their real part first, several times as fast as `lexsort`.
        mended = jumbled[np.argsort(series[jumbled] + 1j * (time[jumbled] - time.min()), kind="stable")]
        order[jumbled], time[jumbled] = order[mended], time[mended]

    return with_ties_by_value(order, same_series & (time[1:] == time[:-1]), value)


def with_ties_by_value(order: Integers, ties_with_next: NDArray[np.bool_], value: Floats) -> Integers:
    tied = np.concatenate([[False], ties_with_next, [False]])
    members = np.flatnonzero(tied[:-1] | tied[1:]) if len(order) else order
    rows = order[members]
    order[members] = rows[np.lexsort((value[rows], np.cumsum(~tied[members])))]
    return order
