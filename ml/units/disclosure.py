"""Keeps any one patient from being picked out of published figures.

Hiding small counts is not enough, since a year less three quarters gives the fourth. So every other count is
rounded, and rates, ratios and intervals are worked out from the rounded counts.
"""

from enum import StrEnum

import numpy as np

from ml.arrays import Floats, Integers

SMALLEST = 8
STEP = 5


class Withheld(StrEnum):
    HIDDEN = "hidden"
    # The data cannot support the measure.
    UNAVAILABLE = "unavailable"


Value = float | Withheld


def count(number: float) -> Value:
    return Withheld.HIDDEN if number < SMALLEST else STEP * round(number / STEP)


def part(events: float, among: float) -> Value:
    """A count out of a larger one, which also tells how many were spared."""
    if not among:
        return Withheld.UNAVAILABLE
    return Withheld.HIDDEN if among - events < SMALLEST else count(events)


def ratio(top: Value, bottom: Value, decimals: int) -> Value:
    if isinstance(top, Withheld):
        return top
    if isinstance(bottom, Withheld):
        return bottom
    return round(top / bottom, decimals) if bottom else Withheld.UNAVAILABLE


def share(events: float, among: float) -> Value:
    return ratio(part(events, among), count(among), 3)


def mean(total: float, among: float, decimals: int) -> Value:
    return Withheld.HIDDEN if 0 < among < SMALLEST else ratio(total, among, decimals)


def block_ends(died: Floats, groups: Integers) -> Integers:
    """The last row of each run of whole groups that has enough deaths and survivors. Groups are in order."""
    deaths, survivors = np.cumsum(died), np.cumsum(1 - died)
    ends: list[int] = []
    for end in np.flatnonzero(np.diff(groups, append=np.inf)):
        before = (deaths[ends[-1]], survivors[ends[-1]]) if ends else (0, 0)
        if min(deaths[end] - before[0], survivors[end] - before[1]) >= SMALLEST:
            ends.append(int(end))
    return np.array([*ends[:-1], len(died) - 1] if ends else [], np.int64)
