"""Sepsis-3 (Singer et al., JAMA 2016): suspected infection with a SOFA of 2 or more, from a baseline of 0."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from ml.clinical.scores.sofa import SOFA
from ml.features.asof import AsOf
from ml.records import Records

_ANTIBIOTICS_FOLLOW_WITHIN = timedelta(hours=72)
_CULTURE_FOLLOWS_WITHIN = timedelta(hours=24)
_DYSFUNCTION = 2
# SOFA looks back a day, so these hours from the suspicion cover the two days before it and the day after.
_BEFORE, _AFTER = (-24, 0), range(1, 25)
_MOMENTS_AT_ONCE = 2000


def sepsis3_onsets(records: Records) -> pl.DataFrame:
    """`stay_id, onset_at`: the first time at which both criteria held."""
    suspicions = _suspicions(records)
    at_once = _onsets(records, suspicions, _BEFORE)
    sooner = suspicions.join(at_once, on="stay_id", how="left").filter(
        (pl.col("suspected_at") < pl.col("onset_at")).fill_null(True)
    )
    later = _onsets(records, sooner.drop("onset_at"), _AFTER)
    return pl.concat([at_once, later]).group_by("stay_id").min()


def times_of(records: Records, name: str) -> pl.DataFrame:
    """`stay_id, time` of each 1 recorded for this variable."""
    rows = records.measurements.filter(pl.col("variable") == name, pl.col("value") == 1)
    return rows.select(pl.col("stay_id").cast(pl.String), "time")


def _suspicions(records: Records) -> pl.DataFrame:
    pairs = times_of(records, "culture_taken").join(times_of(records, "antibiotics"), on="stay_id")
    wait = pl.col("time_right") - pl.col("time")
    paired = pairs.filter(wait.is_between(-_CULTURE_FOLLOWS_WITHIN, _ANTIBIOTICS_FOLLOW_WITHIN))
    suspicions = paired.select("stay_id", suspected_at=pl.min_horizontal("time", "time_right")).unique()
    return suspicions.join(records.stays.select("stay_id", "admitted_at", "discharged_at"), on="stay_id")


def _onsets(records: Records, suspicions: pl.DataFrame, offsets: Sequence[int]) -> pl.DataFrame:
    moments = (
        suspicions.join(pl.DataFrame({"offset": offsets}), how="cross")
        .with_columns(moment=pl.col("suspected_at") + pl.duration(hours="offset"))
        .with_columns(pl.min_horizontal("moment", "discharged_at"))
        .filter(pl.col("moment") >= pl.col("admitted_at"))
    )
    met = [
        some.filter(SOFA.totals(AsOf(records, some)) >= _DYSFUNCTION)
        for some in moments.iter_slices(_MOMENTS_AT_ONCE)
    ]
    onset = pl.max_horizontal("suspected_at", "moment").min()
    return pl.concat([moments.clear(), *met]).group_by("stay_id").agg(onset_at=onset)
