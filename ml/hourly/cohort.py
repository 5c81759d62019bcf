"""A dataset as labelled hours."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.hourly.comparators import comparator_triggers
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from ml.hourly.timeline import Mask
from ml.models.examples import Examples, gather_examples
from ml.outcomes.outcome import Outcome
from ml.records import Records

HOURS_AHEAD = 6
# The challenge's utility still counts these hours.
_HOURS_AFTER_ONSET = 3


def gather_hours(outcome: Outcome, parts: Iterable[Records]) -> tuple[Examples, Grid]:
    """The eligible stays, and their hours with a column of triggers for each classic score."""
    grids = []

    def watch(records: Records, _: AsOf) -> None:
        stays = with_hours(records)
        grids.append(
            Grid(stays, Grid.of(records, stays, MEASURED).columns | comparator_triggers(records, stays))
        )

    examples = gather_examples(outcome, parts, lambda _: [Feature("age")], [watch])
    # Of a stay still open, the last hours may yet turn out to precede an onset.
    is_open = pl.col("discharged_at").is_null() & pl.col("present_until").is_null()
    hours = (
        pl.when(pl.col("onset").is_not_null())
        .then(pl.min_horizontal("hours", pl.col("onset").floor() + _HOURS_AFTER_ONSET))
        .otherwise((pl.col("hours") - is_open * HOURS_AHEAD).clip(lower_bound=1))
    )
    return examples, Grid.concat(grids).select(examples.stays.with_columns(hours=hours.cast(pl.Int64)))


def from_onset(grid: Grid) -> Floats:
    """For each hour, the hours since the onset: negative before it, and −∞ if there never is one."""
    return grid.timeline.hour - grid.stays["onset"].fill_null(np.inf).to_numpy()[grid.timeline.stay]


def labels_of(grid: Grid) -> Mask:
    return from_onset(grid) >= -HOURS_AHEAD


def before_onset(grid: Grid) -> Grid:
    """Only the hours in which the patient was not yet septic."""
    hours = pl.min_horizontal("hours", pl.col("onset").ceil() - 1).cast(pl.Int64)
    return grid.select(grid.stays.with_columns(hours=hours))
