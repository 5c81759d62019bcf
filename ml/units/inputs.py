"""What the case-mix model may know of a stay: the patient, and how ill they were on the first day.

Nothing here names the unit, counts readings or says how long the stay lasted.
"""

from datetime import timedelta

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.clinical.catalogue import VARIABLES
from ml.clinical.scores.first_day import first_day
from ml.clinical.scores.period import DAY, Period
from ml.clinical.scores.saps2 import SAPS2
from ml.features.asof import AsOf
from ml.features.series import Series
from ml.features.statistics import STATISTICS
from ml.records import Records

# These describe the unit's habits or repeat another reading.
_LEFT_OUT = {"weight", "height", "rass", "peep", "oxygen_flow", "etco2", "urea", "confusion"}
_WORST = {"rising": ("max",), "falling": ("min",), "u": ("min", "max"), None: ("min", "max")}
# Variable, statistic, and the direction in which it is worse.
_READINGS = [
    (name, worst, 1 if worst == "max" else -1)
    for name, entry in VARIABLES.items()
    if entry.kind == "reading" and name not in _LEFT_OUT and not name.startswith("gcs_")
    for worst in _WORST[entry.risk]
]
# These tell lasting derangement from a moment's, such as anaesthesia.
_WHOLE_DAY = [("gcs", "median", -1), ("heart_rate", "median", 1), ("shock_index", "median", 1)]
CONDITIONS = ["ventilated", *(name for name, entry in VARIABLES.items() if entry.group == "history")]
_CORE = (
    *("heart_rate", "systolic_bp", "temperature", "gcs", "urine_output"),
    *("bun", "wbc", "sodium", "potassium", "bicarbonate"),
)
_PALLIATIVE_WITHIN = timedelta(hours=4)
_COMFORT_CARE = 2

# Each input is signed so that more can only mean more risk. Those in EITHER_WAY are exempt.
GRADED = ["age", "days_before_icu", "urine_output", *map(str, _READINGS + _WHOLE_DAY)]
EITHER_WAY = ["male", "scheduled_surgical", "unscheduled_surgical"]


def first_day_inputs(records: Records) -> pl.DataFrame:
    """The stays with their inputs (NaN if unknown), `saps2`, `completeness` and `palliative`."""
    period = first_day(records)
    view = period.view
    columns = {
        "days_before_icu": np.log1p(view.fact("hours_before_icu") / 24),
        "urine_output": _of_whole_day(
            period, -_summary(period.readings("urine_output"), "total", len(period))
        ),
        "male": view.fact("sex"),
        **{name: view.fact(name) for name in ("scheduled_surgical", "unscheduled_surgical")},
        **{name: period.flagged(name) for name in CONDITIONS},
        **{str(reading): _reading(period, *reading) for reading in _READINGS},
        **{str(reading): _of_whole_day(period, _reading(period, *reading)) for reading in _WHOLE_DAY},
        "saps2": SAPS2.totals(period),
        "completeness": np.mean([period.has(period.readings(name)) for name in _CORE], axis=0),
    }
    inputs = pl.DataFrame({name: values.astype(np.float32) for name, values in columns.items()})
    return records.stays.hstack(inputs).with_columns(palliative=_palliative(records))


def _summary(series: Series, statistic: str, rows: int) -> Floats:
    return series.per_row(STATISTICS[statistic](series), rows) if len(series) else np.full(rows, np.nan)


def _reading(period: Period, name: str, statistic: str, direction: int) -> Floats:
    # Hourly medians, or a unit whose monitors report every minute would seem to have sicker patients.
    return direction * _summary(period.taken(period.view.hourly(name, 24), 0), statistic, len(period))


def _of_whole_day(period: Period, values: Floats) -> Floats:
    """Unknown for a short stay, whose small total or erratic median would only say that it was short."""
    return np.where(period.seconds_in_icu >= DAY, values, np.nan)


def _palliative(records: Records) -> pl.Series:
    """Whether comfort care was the aim from the start; null with no word on treatment limits."""
    moments = records.stays.select("stay_id", moment=pl.col("admitted_at") + _PALLIATIVE_WITHIN)
    limit = _summary(AsOf(records, moments).series("treatment_limit"), "last", moments.height)
    return pl.Series(limit, nan_to_null=True) == _COMFORT_CARE
