"""Every score for the first day of every stay."""

from datetime import UTC, datetime, timedelta

import polars as pl

from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.features.asof import AsOf
from ml.records import Records

FIRST_DAY_ENDS = pl.min_horizontal(pl.col("admitted_at") + timedelta(hours=24), "discharged_at")


def first_day(records: Records) -> Period:
    """Up to hour 24, or as much of it as the stay and its record last."""
    today = pl.lit(datetime.now(UTC))
    # De-identified stays can be dated in the future, where the clock says nothing about them.
    so_far = pl.when(pl.col("admitted_at") <= today).then(today)
    moment = pl.min_horizontal(FIRST_DAY_ENDS, pl.coalesce("discharged_at", "present_until", so_far))
    return Period(AsOf(records, records.stays.select("stay_id", moment=moment)))


def first_day_totals(records: Records) -> pl.DataFrame:
    """`stay_id` and a column of points for each score."""
    period = first_day(records)
    return records.stays.select("stay_id").with_columns(
        pl.Series(key, score.totals(period)) for key, score in SCORES.items()
    )
