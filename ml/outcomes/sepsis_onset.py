"""The onset of sepsis, predicted every hour for patients who are not yet septic."""

from typing import ClassVar

import numpy as np
import polars as pl

from ml.features.asof import AsOf
from ml.hourly.grid import hours_in, with_hours
from ml.hourly.sepsis3 import sepsis3_onsets
from ml.outcomes.outcome import Exclusion, Outcome
from ml.outcomes.sepsis import sepsis_recorded
from ml.records import Records

UNLABELLED = "No onset times, or cultures and antibiotics, to label it by"
_ON_ADMISSION_HOURS = 4


def _in_hospital(column: str) -> pl.Expr:
    """Where some stays have these records, one without them had nothing to record."""
    return pl.col(column).any().over("hospital")


class SepsisOnset(Outcome):
    """`hours` is how far ahead it is predicted. A recorded onset comes before one worked out by Sepsis-3."""

    is_landmark: ClassVar[bool] = False
    is_hourly: ClassVar[bool] = True

    def event(self) -> pl.Expr:
        return pl.col("onset").is_not_null()

    def exclusions(self) -> list[Exclusion]:
        can_tell = (
            pl.col("is_stated")
            | _in_hospital("is_recorded")
            | (_in_hospital("has_culture") & _in_hospital("has_antibiotics"))
        )
        return [
            ("Less than an hour in the ICU", ~pl.col("reached")),
            (f"Septic by hour {_ON_ADMISSION_HOURS}", pl.col("onset") <= _ON_ADMISSION_HOURS),
            (UNLABELLED, ~can_tell),
        ]

    def candidates(self, records: Records) -> pl.DataFrame:
        """With each stay's `hours`, and in hours from admission its `onset` and when it met `sepsis3`."""
        recorded = (
            pl.concat(_times_of(some, "sepsis") for some in (records, records.coded))
            .group_by("stay_id")
            .min()
        )
        stays = with_hours(records)
        for onsets in (recorded, sepsis3_onsets(records)):
            stays = stays.join(onsets, on="stay_id", how="left", maintain_order="left")
        onset = hours_in(pl.coalesce("time", "onset_at"))
        return stays.with_columns(
            moment="admitted_at",
            reached=pl.col("hours") > 0,
            onset=pl.when(onset <= pl.col("hours") + self.hours).then(onset),
            sepsis3=hours_in(pl.col("onset_at")),
            is_recorded=pl.col("time").is_not_null(),
            is_stated=_has(records, "sepsis"),
            has_culture=_has(records, "culture_taken"),
            has_antibiotics=_has(records, "antibiotics"),
        ).drop("time", "onset_at")

    def concerns(self, view: AsOf) -> np.ndarray:
        return ~sepsis_recorded(view)

    def notes(self, candidates: pl.DataFrame) -> list[str]:
        septic = candidates.filter(pl.col("label") == 1)
        recorded = int(septic["is_recorded"].sum())
        return [
            f"{recorded:,} onsets were recorded, and {septic.height - recorded:,} were worked out by "
            "Sepsis-3 from cultures, antibiotics and SOFA."
        ]


def _times_of(records: Records, name: str) -> pl.DataFrame:
    """`stay_id, time` of each 1 recorded for this variable."""
    rows = records.measurements.filter(pl.col("variable") == name, pl.col("value") == 1)
    return rows.select(pl.col("stay_id").cast(pl.String), "time")


def _has(records: Records, name: str) -> pl.Series:
    has = np.zeros(records.stays.height, bool)
    if name in records.charted:
        has[records.charted[name].stay] = True
    return pl.Series(has)
