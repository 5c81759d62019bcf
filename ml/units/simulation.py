"""Synthetic units whose true quality is known. The numbers are plausible, and fitted to nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ml.records import MEASUREMENTS, STAYS, Records, conform
from ml.tables.logistic import sigmoid

# Each value's usual level, its change with one step of illness, its own scatter, and its limits.
_SIGNS = {
    "heart_rate": (92, 9, 13, 35, 200),
    "systolic_bp": (118, -10, 15, 45, 230),
    "gcs": (12.5, -1.8, 2, 3, 15),
    "bun": (30, 8, 9, 4, 150),
    "bicarbonate": (23, -2, 3, 6, 42),
}
_HOUR = 3_600_000_000


@dataclass(frozen=True)
class SimulatedUnit:
    hospital: str
    name: str
    admissions: int
    # How ill its patients are, in standard deviations from the usual.
    illness: float = 0
    # Its odds of death against the usual, from this share of the way through the period.
    odds: float = 1
    odds_from: float = 0
    # Its lengths of stay against the usual.
    slowness: float = 1


def simulate(units: Sequence[SimulatedUnit], *, until: datetime, days: int, seed: int) -> Records:
    random = np.random.default_rng(seed)
    unit = np.repeat(np.arange(len(units)), [one.admissions for one in units])
    size = len(unit)

    def trait(name: str) -> np.ndarray:
        return np.array([getattr(one, name) for one in units])[unit]

    def chance(share: float | np.ndarray) -> np.ndarray:
        return random.random(size) < share

    when, illness = random.random(size), random.normal(trait("illness"), 1)
    age = random.normal(64 + 4 * illness, 14).clip(18, 90).round()
    scheduled, ventilated = chance(sigmoid(-1.2 - illness)), chance(sigmoid(illness - 0.5))
    signs = {
        name: random.normal(usual + slope * illness, scatter).clip(low, high).round()
        for name, (usual, slope, scatter, low, high) in _SIGNS.items()
    }
    log_odds = (
        -2.7 + 0.03 * (age - 64) - 0.7 * scheduled + 0.5 * ventilated
        + 0.015 * np.abs(signs["heart_rate"] - 80) + 0.025 * np.maximum(110 - signs["systolic_bp"], 0)
        - 0.16 * (signs["gcs"] - 13) + 0.7 * np.log(signs["bun"] / 30) - 0.06 * (signs["bicarbonate"] - 23)
    )  # fmt: skip
    died = chance(sigmoid(log_odds + np.log(trait("odds")) * (when >= trait("odds_from"))))
    died_in_unit = died & chance(0.7)
    hours = random.lognormal(4 + 0.25 * illness, 0.6) * trait("slowness")
    hours = np.where(died_in_unit & chance(0.25), random.uniform(2, 24, size), hours).clip(2, 500)

    # The last month is left for the stays to end in.
    admitted = until.timestamp() / 3600 - 24 * (days - (days - 35) * when)
    left = admitted + hours
    waits = ~died_in_unit & chance(0.85)
    left = np.where(waits, left + (random.normal(14, 2, size) - left) % 24, left)
    went_to = np.where(died_in_unit, "died", np.where(chance(0.04), "other_hospital", "ward"))
    returns = (went_to == "ward") & chance(sigmoid(-2.6 + 0.3 * illness))
    returned = left + random.uniform(6, 130, size)
    beds = np.ceil(np.bincount(unit, left - admitted) / (24 * (days - 35)) / 0.8)[unit]
    stays = pl.DataFrame(
        {
            "hospital": trait("hospital"),
            "unit": trait("name"),
            "bed": (random.random(size) * beds).astype(int) + 1,
            "age": age,
            "sex": np.where(chance(0.43), "F", "M"),
            "admission_type": np.where(scheduled, "scheduled_surgical", "medical"),
            "admitted_from": np.where(
                scheduled, "theatre", np.where(chance(0.08), "other_hospital", "emergency")
            ),
            "admitted_at": _times(admitted),
            "ready_to_leave_at": _times(np.maximum(left - random.exponential(3.5, size), admitted)),
            "discharged_at": _times(left),
            "discharged_to": went_to,
            "hospital_discharged_at": _times(left + 24 * 9 * (went_to == "ward")),
            "hospital_death": died,
        }
    ).with_columns(stay_id=pl.format("history-{}", pl.int_range(size)))
    stays = conform(stays.with_columns(patient_id="stay_id", admission_id=pl.col("stay_id") + "-h"), STAYS)
    again = stays.with_columns(
        stay_id=pl.col("stay_id") + "-again",
        admitted_from=pl.lit("ward"),
        admitted_at=_times(returned),
        ready_to_leave_at=None,
        discharged_at=_times(returned + 48),
    ).filter(returns)

    values = signs | {"ventilated": ventilated, "treatment_limit": 2 * (died & chance(0.12))}
    taken = stays.select("stay_id", time=pl.col("admitted_at") + pl.duration(minutes=30))
    readings = pl.concat(
        taken.with_columns(variable=pl.lit(name), value=value.astype(float), available_at="time")
        for name, value in values.items()
    )
    return Records(pl.concat([stays, conform(again, STAYS)]), conform(readings, MEASUREMENTS))


def _times(hours: np.ndarray) -> pl.Series:
    return pl.Series((hours * _HOUR).astype("M8[us]")).dt.truncate("1m").dt.replace_time_zone("UTC")
