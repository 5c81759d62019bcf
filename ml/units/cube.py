"""Sums by unit, month and kind of patient. Every measure is a ratio of these, so pages only add up."""

from datetime import timedelta

import numpy as np
import polars as pl

from ml.outcomes.episodes import TO_A_WARD, readmitted_within, too_recent
from ml.units.admissions import COUNTED, FEWEST_OUTCOMES, risks
from ml.units.casemix import logistic
from ml.units.months import months_of
from ml.units.selection import CASE_MIX_KEYS
from ml.units.timing import Timing, bed_days

_HORIZONS = {"48h": timedelta(hours=48), "7d": timedelta(days=7)}
_DELAY = timedelta(hours=4)
_SEVERITY_BANDS = (0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
_FEWEST_SURVIVORS_IN_BAND = 10
_DAYS = (pl.col("discharged_at") - pl.col("admitted_at")).dt.total_seconds() / 86400
_OPENS = pl.col("opens")


def with_keys(stays: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    month = months_of(timing.local(pl.col("admitted_at"))) if timing.has_dates else pl.lit(0)
    return stays.with_columns(
        month=month.cast(pl.Int32),
        age_band=(pl.col("age") >= 65).cast(pl.Int8) + (pl.col("age") >= 80).cast(pl.Int8),
        on_ventilator=pl.col("ventilated") > 0,
    )


def cube(stays: pl.DataFrame, spells: pl.DataFrame, timing: Timing) -> pl.DataFrame:
    keys = ["place", *CASE_MIX_KEYS]
    terms = _mortality() | _case_mix() | _resources(stays) | _discharges(timing) | _readmissions(stays)
    rows = stays.select(*keys, "month", **{name: term.cast(pl.Float64) for name, term in terms.items()})
    sums = [some.group_by(*keys, "month").sum() for some in (rows, bed_days(spells, keys))]
    return pl.concat(sums, how="diagonal").group_by(*keys, "month").sum()


def _mortality() -> dict[str, pl.Expr]:
    moved = (pl.col("admitted_from") == "other_hospital") | _sent_away()
    core = COUNTED & ~moved.fill_null(False) & ~pl.col("palliative").fill_null(False)
    return {
        "admissions": _OPENS,
        "known": COUNTED,
        "deaths": COUNTED & pl.col("died"),
        "expected": pl.col("expected"),
        "expected_classic": pl.col("expected_classic"),
        "core_known": core,
        "core_deaths": core & pl.col("died"),
        "core_expected": pl.when(core).then("expected"),
    }


def _sent_away() -> pl.Expr:
    return (pl.col("discharged_to") == "other_hospital").max().over("admission")


def _case_mix() -> dict[str, pl.Expr]:
    palliative, came_from = pl.col("palliative"), pl.col("admitted_from")
    terms = {
        "saps2": pl.col("saps2"),
        "completeness": pl.col("completeness"),
        "origin_known": came_from.is_not_null(),
        "transfers_in": came_from == "other_hospital",
        "destination_known": _sent_away().is_not_null(),
        "transfers_out": _sent_away(),
        # A unit that records treatment limits at all would have recorded this patient's.
        "aim_known": palliative.is_not_null().any().over("place"),
        "palliative": palliative,
    }
    return {name: pl.when(_OPENS).then(term) for name, term in terms.items()}


def _resources(stays: pl.DataFrame) -> dict[str, pl.Expr]:
    """A survivor is expected to cost their band's ICU days, the dead's included, over its survivors."""
    whole = pl.when(_DAYS.is_not_null().all().over("admission")).then(_DAYS.sum().over("admission"))
    rows = stays.select("expected", days=pl.when(COUNTED).then(whole), lived=~pl.col("died"))
    rows = rows.with_columns(lived=pl.col("lived") & pl.col("days").is_not_null())
    survivors, edges = rows.filter("lived")["expected"].to_numpy(), [0.0]
    for edge in _SEVERITY_BANDS:
        sides = ((survivors >= edges[-1]) & (survivors < edge)).sum(), (survivors >= edge).sum()
        if min(sides) >= _FEWEST_SURVIVORS_IN_BAND:
            edges.append(edge)
    rows = rows.with_columns(band=np.searchsorted(edges, rows["expected"].to_numpy(), side="right"))
    cost = pl.when("lived").then((pl.col("days").sum() / pl.col("lived").sum()).over("band"))
    return {
        "stays": pl.col("stay_id").is_not_null(),
        "ended": _DAYS.is_not_null(),
        "days": _DAYS,
        "resource_days": pl.lit(rows["days"]),
        "resource_survivors": pl.lit(rows["lived"]),
        "resource_expected": pl.lit(rows.select(cost).to_series()),
    }


def _discharges(timing: Timing) -> dict[str, pl.Expr]:
    hour = timing.local(pl.col("discharged_at")).dt.hour()
    clocked = TO_A_WARD & hour.is_not_null() & timing.has_clock
    wait = pl.when(TO_A_WARD).then(pl.col("discharged_at") - pl.col("ready_to_leave_at"))
    return {
        "clocked": clocked,
        "out_of_hours": clocked & ((hour >= 22) | (hour < 7)),
        "ready_known": wait.is_not_null(),
        "delayed": wait > _DELAY,
    }


def _readmissions(stays: pl.DataFrame) -> dict[str, pl.Expr]:
    """Charged to the unit that sent the patient to the ward."""
    # Where no patient ever appears twice, the source does not link stays.
    is_linked = stays["patient"].n_unique() < stays.height
    sent = (pl.col("episode") == pl.col("stay_id")) & TO_A_WARD & _DAYS.is_not_null() & is_linked
    inputs = [
        pl.col("saps2") / 10,
        pl.col("age").fill_null(65) / 10,
        pl.col("ventilated"),
        pl.col("scheduled_surgical").fill_nan(0),
    ]
    terms: dict[str, pl.Expr] = {}
    for name, horizon in _HORIZONS.items():
        followed = sent & ~too_recent(horizon)
        returned = followed & readmitted_within(horizon)
        expected = pl.lit(0)
        if stays.select(returned.sum()).item() >= FEWEST_OUTCOMES:
            expected = pl.lit(risks(stays, followed, logistic, inputs, returned))
        terms |= {f"followed_{name}": followed, f"readmitted_{name}": returned, f"expected_{name}": expected}
    return terms
