"""Sepsis-3 (Singer et al., JAMA 2016): suspected infection with a SOFA of 2 or more, from a baseline of 0."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from ml.clinical.scores.sofa import SOFA
from ml.features.asof import AsOf
from ml.records import TIME, Records

_ANTIBIOTICS_FOLLOW_WITHIN = timedelta(hours=72)
_CULTURE_FOLLOWS_WITHIN = timedelta(hours=24)
_DYSFUNCTION = 2
# SOFA looks back a day, so these hours from the suspicion cover the two days before it and the day after.
_BEFORE, _AFTER = (-24, 0), range(1, 25)
_MOMENTS_AT_ONCE = 2000


def sepsis3_onsets(records: Records) -> pl.DataFrame:
    """`stay_id, onset_at`: the first time at which both criteria held."""
    stays = records.stays.with_columns(known_by=pl.lit(None, TIME))
    return _first_onsets(records, _suspicions(records, stays))


def sepsis3_so_far(records: Records, moments: pl.DataFrame) -> pl.DataFrame:
    """`stay_id, onset_at` from what was known by each stay's `moment`. A later `sepsis` of 0 overrules it."""
    if not {"culture_taken", "antibiotics"} <= records.charted.keys():
        return moments.select("stay_id", onset_at="moment").clear()
    stays = records.stays.join(moments.select("stay_id", known_by="moment"), on="stay_id")
    onsets = _first_onsets(records, _suspicions(records, stays))
    denials = _known(records, stays, "sepsis", 0).join(onsets, on="stay_id")
    return onsets.join(denials.filter(pl.col("time") >= pl.col("onset_at")), on="stay_id", how="anti")


def _first_onsets(records: Records, suspicions: pl.DataFrame) -> pl.DataFrame:
    at_once = _onsets(records, suspicions, _BEFORE)
    sooner = suspicions.join(at_once, on="stay_id", how="left").filter(
        (pl.col("suspected_at") < pl.col("onset_at")).fill_null(True)
    )
    later = _onsets(records, sooner.drop("onset_at"), _AFTER)
    return pl.concat([at_once, later]).group_by("stay_id").min()


def _known(records: Records, stays: pl.DataFrame, name: str, value: int = 1) -> pl.DataFrame:
    rows = records.measurements.filter(variable=name, value=value).cast({"stay_id": pl.String})
    rows = rows.join(stays.select("stay_id", "known_by"), on="stay_id")
    return rows.filter(_is_known(pl.max_horizontal("time", "available_at"))).select("stay_id", "time")


def _is_known(time: pl.Expr) -> pl.Expr:
    return (time <= pl.col("known_by")).fill_null(True)


def _suspicions(records: Records, stays: pl.DataFrame) -> pl.DataFrame:
    pairs = _known(records, stays, "culture_taken").join(_known(records, stays, "antibiotics"), on="stay_id")
    wait = pl.col("time_right") - pl.col("time")
    paired = pairs.filter(wait.is_between(-_CULTURE_FOLLOWS_WITHIN, _ANTIBIOTICS_FOLLOW_WITHIN))
    suspicions = paired.select("stay_id", suspected_at=pl.min_horizontal("time", "time_right")).unique()
    return suspicions.join(stays.select("stay_id", "admitted_at", "discharged_at", "known_by"), on="stay_id")


def _onsets(records: Records, suspicions: pl.DataFrame, offsets: Sequence[int]) -> pl.DataFrame:
    moments = (
        suspicions.join(pl.DataFrame({"offset": offsets}), how="cross")
        .with_columns(moment=pl.col("suspected_at") + pl.duration(hours="offset"))
        .with_columns(pl.min_horizontal("moment", "discharged_at"))
        .filter(pl.col("moment") >= pl.col("admitted_at"), _is_known(pl.col("moment")))
    )
    met = [
        some.filter(SOFA.totals(AsOf(records, some)) >= _DYSFUNCTION)
        for some in moments.iter_slices(_MOMENTS_AT_ONCE)
    ]
    onset = pl.max_horizontal("suspected_at", "moment").min()
    return pl.concat([moments.clear(), *met]).group_by("stay_id").agg(onset_at=onset)
