"""What a dataset's times can be trusted for, and how full its units were."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import polars as pl

from ml.sources.source import EPOCH
from ml.units.months import months_of

# A stay with no end that began longer ago than this was never closed; the patient is not still there.
_LONGEST_OPEN_STAY = timedelta(days=90)
_MOSTLY = 0.8


@dataclass(frozen=True)
class Timing:
    has_dates: bool
    has_clock: bool
    zone: str

    @classmethod
    def of(cls, stays: pl.DataFrame, zone: str) -> Self:
        """Sources without dates are laid out from EPOCH, and de-identified ones moved into the future."""
        admitted = pl.col("admitted_at")
        relative, laid_out, shifted = stays.select(
            (applies.fill_null(False).mean() > 0.5).alias(str(number))
            for number, applies in enumerate(
                [
                    admitted == EPOCH,
                    pl.col("hospital_admitted_at").dt.date() == EPOCH.date(),
                    admitted > datetime.now(UTC),
                ]
            )
        ).row(0)
        zone = "UTC" if shifted else zone
        # Discharges recorded as bare dates all fall at one time of day.
        clocks = stays["discharged_at"].drop_nulls().dt.convert_time_zone(zone).dt.time().n_unique()
        return cls(not (relative or laid_out or shifted), not (relative or laid_out) and clocks > 2, zone)

    def local(self, times: pl.Expr) -> pl.Expr:
        return times.dt.convert_time_zone(self.zone).dt.replace_time_zone(None)


def occupied(stays: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    """The stays whose time in a bed is known, with `came` and `went`, in units where nearly all are."""
    admitted = pl.col("admitted_at")
    latest = pl.max_horizontal(admitted, "discharged_at").max()
    is_in_bed = (
        pl.col("discharged_to").is_null()
        & pl.col("died").is_null()
        & (latest - admitted < _LONGEST_OPEN_STAY)
    )
    went = pl.coalesce("discharged_at", pl.when(is_in_bed).then(latest))
    return (
        stays.with_columns(came=timing.local(admitted), went=timing.local(went))
        .filter(pl.col("discharged_at").is_not_null().mean().over("place") >= _MOSTLY, timing.has_dates)
        .drop_nulls("went")
    )


def bed_days(spells: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The `occupied` stays cut at the ends of months."""
    came, went, month = pl.col("came"), pl.col("went"), pl.col("month")
    opens = pl.datetime(month // 12, month % 12 + 1, 1)
    spent = pl.min_horizontal(went, opens.dt.offset_by("1mo")) - pl.max_horizontal(came, opens)
    return (
        spells.select(*keys, came, went, month=pl.int_ranges(months_of(came), months_of(went) + 1))
        .explode("month")
        .drop_nulls("month")
        .select(*keys, month.cast(pl.Int32), bed_days=spent.dt.total_seconds() / 86400)
    )


def capacity(spells: pl.DataFrame) -> pl.DataFrame:
    """For each place, the days that its records cover and, if they name its beds, how many it has."""
    bed = pl.col("bed")
    return spells.group_by("place").agg(
        first_day=pl.col("came").min().dt.date().cast(pl.String),
        last_day=pl.col("went").max().dt.date().cast(pl.String),
        beds=pl.when(bed.is_not_null().mean() >= _MOSTLY).then(bed.drop_nulls().n_unique()),
    )
