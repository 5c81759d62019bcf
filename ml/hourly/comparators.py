"""The alerts that SIRS, qSOFA and NEWS2 would raise, hour by hour."""

import numpy as np
import polars as pl

from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.features.asof import AsOf
from ml.features.series import Series
from ml.hourly.timeline import Mask, Timeline
from ml.records import Charted, Records

# The total at which each score alerts.
COMPARATORS = {"sirs": 2, "qsofa": 2, "news2": 5}


def hour_ends(stays: pl.DataFrame) -> pl.DataFrame:
    """`stay_id, hour, moment` for each of the stays' `hours`."""
    timeline = Timeline(stays["hours"].to_numpy())
    rows = stays.select("stay_id", "admitted_at")[timeline.stay].with_columns(hour=timeline.hour)
    return rows.select("stay_id", "hour", moment=pl.col("admitted_at") + pl.duration(hours="hour"))


def comparator_triggers(records: Records, stays: pl.DataFrame) -> dict[str, Mask]:
    now = Period(_Latest(records, hour_ends(stays)), now=True)
    return {key: SCORES[key].totals(now) >= total for key, total in COMPARATORS.items()}


class _Latest(AsOf):
    """Only each variable's latest known value: every hour's whole past would grow as the stay's square."""

    def _known(self, charted: Charted, days: int | None) -> Series:
        stay, moment = self._rows
        arrivals = pl.DataFrame({"stay": charted.stay, "at": charted.known_at}).with_row_index()
        arrivals = arrivals.sort("stay", "at").with_columns(pl.col("index").cum_max())
        latest = pl.DataFrame({"stay": stay, "at": moment}).join_asof(
            arrivals, on="at", by="stay", check_sortedness=False
        )["index"]
        row, index = np.flatnonzero(latest.is_not_null()), latest.drop_nulls().to_numpy()
        return Series(row, (charted.time[index] - moment[row]) // 1_000_000, charted.value[index])
