"""What a score's items find, for many rows at once."""

from functools import cached_property

import numpy as np

from ml.arrays import Integers
from ml.clinical.scores.items import Criterion, Item
from ml.clinical.scores.period import Mask, Period
from ml.features.series import HOUR


class Finding:
    """What one criterion found in each row."""

    def __init__(self, criterion: Criterion, period: Period) -> None:
        self.criterion = criterion
        self.readings = readings = criterion.read(period)
        self.found = period.has(readings)
        self.expected = period.seconds_in_icu >= criterion.expected_after_hours * HOUR
        self.points = np.zeros(len(period), np.int64)
        if len(readings):
            self.band = criterion.bands.band(readings.value)
            self.earned = criterion.bands.points_of(self.band)
            self.points[self.found] = np.maximum.reduceat(self.earned, readings.starts)

    @cached_property
    def worst(self) -> dict[int, tuple[float, int, int]]:
        """By row, the value, time and band of the reading that earned most; of equals, the least normal."""
        readings = self.readings
        if not len(readings):
            return {}
        low, high = self.criterion.variable.normal or (0, 0)
        earns_most = self.earned == self.points[readings.row]
        distance = np.where(earns_most, np.abs(readings.value - (low + high) / 2), -1)
        furthest = np.repeat(np.maximum.reduceat(distance, readings.starts), readings.counts)
        tied = np.flatnonzero(distance == furthest)
        rows, firsts = np.unique(readings.row[tied], return_index=True)
        chosen = (column[tied[firsts]].tolist() for column in (readings.value, readings.seconds, self.band))
        return dict(zip(rows.tolist(), zip(*chosen, strict=True), strict=True))


class ItemResult:
    def __init__(self, item: Item, period: Period) -> None:
        self.item = item
        self.findings = [Finding(criterion, period) for criterion in item.criteria]
        self.points: Integers = np.maximum.reduce([finding.points for finding in self.findings])

    @cached_property
    def found(self) -> Mask:
        """A treatment that is not being given says nothing about the organ."""
        informative = [f.found for f in self.findings if f.criterion.when or not f.criterion.optional]
        return np.logical_or.reduce([self.points > 0, *informative])

    @cached_property
    def complete(self) -> Mask:
        """Whether nothing that was left unmeasured could have raised the points."""
        needed = [
            finding.found | ~finding.expected | (self.points >= finding.criterion.bands.maximum)
            for finding in self.findings
        ]
        return np.logical_and.reduce([self.found, *needed])


class Result:
    """A score for every row of a period. An item without a reading earns nothing."""

    def __init__(self, items: tuple[Item, ...], period: Period) -> None:
        self.period = period
        self.items = [ItemResult(item, period) for item in items]
        self.total: Integers = np.add.reduce([item.points for item in self.items])

    @cached_property
    def found(self) -> Mask:
        return np.logical_or.reduce([item.found for item in self.items])

    @cached_property
    def complete(self) -> Mask:
        return np.logical_and.reduce([item.complete for item in self.items])

    @property
    def measured(self) -> set[str]:
        """The labels of what has a reading in any row."""
        return {f.criterion.variable.label for item in self.items for f in item.findings if len(f.readings)}
