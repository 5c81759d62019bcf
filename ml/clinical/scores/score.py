"""A published score: its items, and what its total is taken to mean."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ml.arrays import Floats, Integers
from ml.clinical.scores.items import Item
from ml.clinical.scores.period import Period
from ml.clinical.scores.result import Result
from ml.features.asof import AsOf


@dataclass(frozen=True)
class Equation:
    """A published map from points to risk. It describes its own cohort and era, not this unit."""

    label: str
    intercept: float
    slope: float
    log_slope: float = 0
    emergency_surgery: float = 0

    def probability(self, total: ArrayLike, after_emergency_surgery: ArrayLike = False) -> Floats:
        points = np.asarray(total, np.float64)
        logit = self.intercept + self.slope * points + self.log_slope * np.log1p(points)
        return 1 / (1 + np.exp(-logit - self.emergency_surgery * np.asarray(after_emergency_surgery)))


@dataclass(frozen=True)
class Grade:
    """What a total of at least `total` means, provided that some item earns at least `item`."""

    label: str
    total: int
    tone: Literal["", "warning", "danger"] = ""
    item: int = 0


@dataclass(frozen=True)
class Score:
    key: str
    label: str
    source: str
    items: tuple[Item, ...]
    # "first day" scores describe the admission, "any day" ones follow its course, "latest" never looks back.
    timing: Literal["first day", "any day", "latest"]
    equations: tuple[Equation, ...] = ()
    # Most serious first.
    grades: tuple[Grade, ...] = ()
    remark: str = ""

    @cached_property
    def maximum(self) -> int:
        return sum(item.maximum for item in self.items)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The catalogue variables and stay facts that earn points."""
        return tuple(dict.fromkeys(name for item in self.items for c in item.criteria for name in c.uses))

    def evaluate(self, view: AsOf | Period, now: bool = False) -> Result:
        """From the worst values of the day before each moment, or with `now` from the latest fresh ones.

        Scores given the same `Period` share their work.
        """
        period = view if isinstance(view, Period) else Period(view, now)
        if self.timing == "latest" and not period.now:
            period = Period(period.view, now=True)
        return Result(self.items, period)

    def totals(self, view: AsOf | Period, now: bool = False) -> Integers:
        return self.evaluate(view, now).total

    def lacking(self, measured: set[str]) -> list[str]:
        """The items, or parts of items, that are not among those `Result.measured` found in a dataset."""
        lacking = []
        for item in self.items:
            parts = dict.fromkeys(c.variable.label for c in item.criteria if c.bands.maximum)
            absent = [part for part in parts if part not in measured]
            if len(absent) == len(parts):
                lacking.append(item.label)
            elif absent:
                lacking.append(f"{item.label} ({', '.join(absent)})")
        return lacking
