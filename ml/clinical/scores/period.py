"""Which of the values known at a moment count towards a score."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Floats, Integers
from ml.clinical.catalogue import STAY_FACTS, variable
from ml.features.asof import AsOf
from ml.features.series import HOUR, Series

DAY = 24 * HOUR

Mask = NDArray[np.bool_]
Reader = TypeVar("Reader", bound=Callable[..., Series])


def shared(read: Reader) -> Reader:
    """Works a series out once per period, however many scores ask for it."""

    @wraps(read)
    def remembered(period: "Period", *arguments: Any) -> Series:
        key = (read, *arguments)
        if key not in period.remembered:
            period.remembered[key] = read(period, *arguments)
        return period.remembered[key]

    return remembered  # type: ignore[return-value]


class Period:
    """The 24 hours before each moment, or since admission if that is less; with `now`, the moment itself."""

    def __init__(self, view: AsOf, now: bool = False) -> None:
        self.view, self.now = view, now
        self.seconds_in_icu = np.rint(view.fact("hours_in_icu") * HOUR).astype(np.int64)
        # The instant of admission belongs to the first day; a later day opens just after its instant.
        self.day_opens = np.where(self.seconds_in_icu <= DAY, -self.seconds_in_icu, 1 - DAY)
        self.remembered: dict[tuple[Any, ...], Series] = {}

    def __len__(self) -> int:
        return len(self.seconds_in_icu)

    @shared
    def readings(self, name: str) -> Series:
        """The values of a catalogue variable or stay fact that count."""
        if name in STAY_FACTS:
            return self.one_each(self.view.fact(name))
        about = variable(name)
        if about.group == "history":
            series = self.view.series(name)
            return series[last_of_row(series)]
        series = self.view.series(name, about.fresh_hours if self.now else 24)
        return self.in_force(series) if about.holds else self.taken(series, about.fresh_hours)

    def taken(self, series: Series, fresh_hours: float) -> Series:
        """The readings taken in the period. For `now` that is the latest, unless it is stale."""
        if not len(series):
            return series
        if self.now:
            latest = np.repeat(series.seconds[last_of_row(series)], series.counts)
            return series[series.seconds >= np.maximum(latest, -fresh_hours * HOUR)]
        inside = series.seconds >= self.day_opens[series.row]
        return series if inside.all() else series[inside]

    def in_force(self, state: Series) -> Series:
        """The values that a state held in the period, including the one it opened with."""
        if not len(state):
            return state
        opens = 0 if self.now else self.day_opens[state.row]
        return state[held_until(state) > np.maximum(state.seconds, opens)]

    def one_each(self, values: Floats) -> Series:
        """One value per row as a series, leaving out the unknown."""
        return Series(np.arange(len(self)), np.zeros(len(self), np.int64), values).known()

    def has(self, series: Series) -> Mask:
        """Which rows have any value."""
        found = np.zeros(len(self), np.bool_)
        found[series.row] = True
        return found

    def flagged(self, name: str) -> Mask:
        """The rows in which a flag is set at some time in the period."""
        return self.has(positive(self.readings(name)))


def positive(series: Series) -> Series:
    return series[series.value > 0]


def last_of_row(series: Series) -> Mask:
    last = np.ones(len(series), np.bool_)
    last[:-1] = series.row[1:] != series.row[:-1]
    return last


def held_until(state: Series) -> Integers:
    """When each value was replaced; just after the moment for the one still in force."""
    until = np.ones(len(state), np.int64)
    until[:-1] = state.seconds[1:]
    until[last_of_row(state)] = 1
    return until


def one_per_instant(series: Series) -> Series:
    """Of values at the same instant, the last."""
    return series[held_until(series) > series.seconds] if len(series) else series
