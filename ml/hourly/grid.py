"""Records binned to hours since admission, so that a minute-by-minute feed looks like hourly charting."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.arrays import microseconds, positions
from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.features.derived import DERIVATIONS
from ml.features.series import EMPTY, HOUR, Series
from ml.features.statistics import STATISTICS
from ml.hourly.timeline import Mask, Timeline
from ml.records import Records

Column = NDArray[np.float32]

MOST_HOURS = 366 * 24
FACTS = ("age", "sex", "hours_before_icu")
_HOUR = HOUR * 1_000_000
# Small enough for a variable's windows to stay in the processor's cache.
_ROWS_AT_ONCE = 32_000


def hours_until(end: pl.Expr) -> pl.Expr:
    """The whole hours from admission to this time."""
    return (end - pl.col("admitted_at")).dt.total_hours().fill_null(0).clip(0, MOST_HOURS)


def hours_in(time: pl.Expr) -> pl.Expr:
    """The hours from admission to this time, with their fraction."""
    return (time - pl.col("admitted_at")).dt.total_seconds() / HOUR


def with_hours(records: Records) -> pl.DataFrame:
    """The stays with their `hours`: to their end, or failing that, through the last hour with a value."""
    arrivals = records.measurements.filter(pl.col("variable") != "sepsis").group_by("stay_id")
    last = arrivals.agg(last=pl.max_horizontal("time", "available_at").max()).cast({"stay_id": pl.String})
    last_hour_ends = pl.col("last") + pl.duration(microseconds=_HOUR - 1)
    end = pl.coalesce("discharged_at", pl.max_horizontal("present_until", last_hour_ends))
    stays = records.stays.join(last, on="stay_id", how="left", maintain_order="left")
    return stays.with_columns(hours=hours_until(end)).drop("last")


@dataclass(frozen=True)
class Grid:
    # A row per stay, with `stay_id` and its number of `hours`.
    stays: pl.DataFrame
    # A row per hour: the median of the values that became available in it, or NaN.
    columns: dict[str, np.ndarray]

    @classmethod
    def of(cls, records: Records, stays: pl.DataFrame, names: Iterable[str]) -> Self:
        """`stays` has the `stay_id`, `admitted_at` and `hours` of some of the records' stays."""
        timeline = Timeline(stays["hours"].to_numpy())
        binner = _Binner(records, stays, timeline)
        arrival = AsOf(records, stays.select("stay_id", moment="admitted_at"))
        columns = {name: arrival.fact(name).astype(np.float32)[timeline.stay] for name in FACTS}
        return cls(stays, columns | {name: binner.column(name) for name in names})

    @classmethod
    def concat(cls, grids: Sequence["Grid"]) -> Self:
        columns = {name: np.concatenate([g.columns[name] for g in grids]) for name in grids[0].columns}
        return cls(pl.concat(grid.stays for grid in grids), columns)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.stays["hours"].to_numpy())

    def select(self, stays: pl.DataFrame) -> Self:
        """The first `hours` of each of these stays, in their order."""
        wanted = Timeline(stays["hours"].to_numpy())
        starts = self.timeline.starts[positions(stays["stay_id"], self.stays["stay_id"].to_list())]
        rows = starts[wanted.stay] + wanted.hour - 1
        return type(self)(stays, {name: column[rows] for name, column in self.columns.items()})

    def only(self, stays: Mask) -> Self:
        return self.select(self.stays.filter(stays))

    def pieces(self) -> Iterator[tuple[slice, Self]]:
        """Runs of whole stays with their rows, so that a large cohort's features are never all in memory."""
        starts = self.timeline.starts
        firsts = np.unique(starts // _ROWS_AT_ONCE, return_index=True)[1].tolist()
        bounds = [*starts.tolist(), len(self.timeline)]
        for first, end in zip(firsts, [*firsts[1:], len(starts)], strict=False):
            rows = slice(bounds[first], bounds[end])
            yield rows, type(self)(self.stays[first:end], {name: c[rows] for name, c in self.columns.items()})


class _Binner:
    def __init__(self, records: Records, stays: pl.DataFrame, timeline: Timeline) -> None:
        self._charted, self._timeline = records.charted, timeline
        # A stay that was not asked for has position −1, and so the last of these: no hours.
        position = positions(records.stays["stay_id"], stays["stay_id"].to_list())
        self._admitted, self._start, self._length = (
            np.append(values, 0)[position]
            for values in (microseconds(stays["admitted_at"]), timeline.starts, timeline.lengths)
        )
        self._binned: dict[str, Series] = {}

    def column(self, name: str) -> Column:
        column = np.full(len(self._timeline), np.nan, np.float32)
        if derivation := DERIVATIONS.get(name):
            derived = derivation.compute(*map(self._medians, derivation.inputs))
            column[derived.row] = derived.value
        recorded = self._medians(name)
        column[recorded.row] = recorded.value
        return column

    def _medians(self, name: str) -> Series:
        if name not in self._binned:
            self._binned[name] = self._bin(name) if name in self._charted else EMPTY
        return self._binned[name]

    def _bin(self, name: str) -> Series:
        stay, time, known_at, value = self._charted[name]
        admitted = self._admitted[stay]
        counts_from = np.maximum(known_at, admitted + 1)
        earlier_hours = (counts_from - admitted - 1) // _HOUR
        # A value that was already stale when it arrived says nothing about that hour.
        usable = (earlier_hours < self._length[stay]) & (
            counts_from - time <= variable(name).fresh_hours * _HOUR
        )
        row, value = (self._start[stay] + earlier_hours)[usable], value[usable]
        if not (row[1:] > row[:-1]).all():
            order = np.argsort(row, kind="stable")
            crowded = Series(row[order], row[order], value[order])
            row, value = crowded.row[crowded.starts], STATISTICS["median"](crowded)
        return Series(row, np.zeros_like(row), value)
