"""The hours of many stays laid end to end, and looking back along them without leaving a stay."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.arrays import Integers

Mask = NDArray[np.bool_]


class Timeline:
    """One row per stay and hour. Hour 1 ends an hour after admission."""

    def __init__(self, lengths: ArrayLike) -> None:
        self.lengths: Integers = np.asarray(lengths, np.int64)
        self.starts = self.lengths.cumsum() - self.lengths
        self.stay = np.repeat(np.arange(len(self.lengths)), self.lengths)
        self.rows = np.arange(len(self.stay))
        self._counted, self._first_row = self.rows + 1, self.starts[self.stay]
        self.hour = self._counted - self._first_row
        self._early: dict[int, Integers] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max(initial=1))

    @property
    def spans(self) -> list[slice]:
        """Each stay's rows."""
        return list(map(slice, self.starts.tolist(), self.lengths.cumsum().tolist()))

    def earlier(self, values: np.ndarray, hours: int) -> np.ndarray:
        """Each row's value so many hours before, or in the stay's first hour if it is younger than that."""
        return values.take(np.maximum(self.rows - hours, self._first_row))

    def since(self, happened: Mask) -> NDArray[np.float32]:
        """Hours since it last happened in this stay; infinite until it has."""
        return self.hours_from(self.latest(happened))

    def latest(self, happened: Mask) -> Integers:
        """The last row, of any stay, in which it happened; −1 if there is none."""
        return np.maximum.accumulate(self._counted * happened) - 1

    def hours_from(self, rows: Integers) -> NDArray[np.float32]:
        """Hours since each of these rows; infinite for a row of an earlier stay."""
        hours = (self.rows - rows).astype(np.float32)
        hours[rows < self._first_row] = np.inf
        return hours

    def stays_with(self, happened: Mask) -> Mask:
        return np.bincount(self.stay[happened], minlength=len(self.lengths)) > 0

    def joined(self, combine: np.ufunc, recent: np.ndarray, older: np.ndarray, hours: int) -> np.ndarray:
        """Combines each row of `recent` with the row of `older` so many hours before, where there is one."""
        if hours not in self._early:
            self._early[hours] = np.flatnonzero(self.hour <= hours)
        result, early = np.empty_like(recent), self._early[hours]
        combine(recent[hours:], older[:-hours], out=result[hours:])
        result[early] = recent[early]
        return result


class Windows:
    """Sums, minima or maxima over the last so many hours, each built from two shorter windows.

    Unlike a difference of cumulative sums, a row's rounding never depends on other stays or later hours.
    """

    def __init__(self, timeline: Timeline, combine: np.ufunc, values: np.ndarray) -> None:
        self._timeline, self._combine, self._found = timeline, combine, {1: values}

    def __getitem__(self, hours: int | None) -> np.ndarray:
        """None is the whole stay so far."""
        hours = hours or 1 << self._timeline.longest.bit_length()
        if hours not in self._found:
            half = 1 << (hours - 1).bit_length() - 1
            self._found[hours] = self._timeline.joined(self._combine, self[half], self[hours - half], half)
        return self._found[hours]
