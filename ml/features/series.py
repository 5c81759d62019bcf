"""One variable's values for many (stay, moment) rows at once, as flat arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Floats, Integers, with_ties_by_value

HOUR = 3600
# Wide enough for any offset in seconds, so that row and offset pack into one sortable number.
_ROW_STRIDE = 1 << 40


@dataclass(frozen=True)
class Series:
    """Sorted by row, time and value. `seconds` counts from the row's moment, so it is never positive."""

    row: Integers
    seconds: Integers
    value: Floats

    @staticmethod
    def merged(*parts: "Series") -> "Series":
        filled = [part for part in parts if len(part)]
        if len(filled) < 2:
            return filled[0] if filled else EMPTY
        row, seconds, value = (np.concatenate(arrays) for arrays in zip(*map(_arrays, filled), strict=True))
        key = row * _ROW_STRIDE + seconds
        order = np.argsort(key, kind="stable")  # Which merges sorted runs in linear time.
        order = with_ties_by_value(order, np.diff(key[order]) == 0, value)
        return Series(row[order], seconds[order], value[order])

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: NDArray[np.bool_] | Integers) -> Self:
        return type(self)(self.row[which], self.seconds[which], self.value[which])

    def with_values(self, value: Floats) -> Self:
        return type(self)(self.row, self.seconds, value)

    def known(self) -> Self:
        return self[~np.isnan(self.value)]

    @cached_property
    def key(self) -> Integers:
        return self.row * _ROW_STRIDE + self.seconds

    @cached_property
    def starts(self) -> Integers:
        """Where each row's run of values begins."""
        is_first = np.ones(len(self.row), np.bool_)
        np.not_equal(self.row[1:], self.row[:-1], out=is_first[1:])
        return is_first.nonzero()[0]

    @cached_property
    def counts(self) -> Integers:
        return np.concatenate((self.starts[1:], [len(self.row)]))[: len(self.starts)] - self.starts

    def at(self, other: "Series", within_hours: float = np.inf) -> Floats:
        """The latest value here at or before each of the other's times; NaN if there is none that recent."""
        if not len(self):
            return np.full(len(other), np.nan)
        latest = np.searchsorted(self.key, other.key, side="right") - 1
        recent = other.seconds - self.seconds[latest] <= within_hours * HOUR
        return np.where((latest >= 0) & (self.row[latest] == other.row) & recent, self.value[latest], np.nan)

    def per_row(self, values: NDArray[np.number], rows: int) -> Floats:
        """Spreads one value per run over all rows, with NaN for those that have no run."""
        spread = np.full(rows, np.nan)
        spread[self.row[self.starts]] = values
        return spread


def _arrays(series: Series) -> tuple[Integers, Integers, Floats]:
    return series.row, series.seconds, series.value


EMPTY = Series(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
