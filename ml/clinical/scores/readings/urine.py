"""Urine output. Each entry is what was passed since the last; no entry is unknown, never anuria."""

from dataclasses import replace

import numpy as np

from ml.clinical.catalogue import Variable, variable
from ml.clinical.scores.items import Criterion, Note
from ml.clinical.scores.period import DAY, Period, held_until, last_of_row, shared
from ml.features.series import HOUR, Series

_URINE = variable("urine_output")
_DAILY = replace(_URINE, unit="mL/day")
_SHORTEST_TO_SCALE = 4 * HOUR
# After a longer silence an entry is more likely a resumed chart than half a day's collection.
_LONGEST_COLLECTION = 12 * HOUR


@shared
def _last_day(period: Period) -> Series:
    """The sum of the entries in the day before each moment, timed at the last of them."""
    entries = period.view.series(_URINE.name)
    day = entries[entries.seconds >= period.day_opens[entries.row]]
    if not len(day):
        return day
    total = day[last_of_row(day)].with_values(np.add.reduceat(day.value, day.starts).round(6))
    # A chart that was begun late or given up would otherwise read as a failing kidney.
    margin = _URINE.fresh_hours * HOUR
    began = entries.per_row(entries.seconds[entries.starts], len(period))[total.row]
    covered = (began <= margin - DAY) & (total.seconds >= -margin)
    first_day = (period.seconds_in_icu[total.row] <= DAY) & (not period.now)
    return total[covered | first_day].known()


def _full_day(period: Period) -> Series:
    total = _last_day(period)
    return total[period.seconds_in_icu[total.row] >= DAY]


def _scaled_day(period: Period) -> Series:
    total = _last_day(period)
    total = total[period.seconds_in_icu[total.row] >= _SHORTEST_TO_SCALE]
    return total.with_values((total.value * DAY / period.seconds_in_icu[total.row].clip(max=DAY)).round(6))


def urine_over_full_day(bands: str) -> Criterion:
    return Criterion(
        _DAILY, bands, _full_day, when="over a full 24 h", expected_after_hours=24, uses=(_URINE.name,)
    )


def urine_scaled_to_day(bands: str) -> Criterion:
    return Criterion(_DAILY, bands, _scaled_day, uses=(_URINE.name,))


SCALED = Note(
    "Urine is scaled to 24 h from a shorter stay.",
    lambda period: period.has(_scaled_day(period)) & (period.seconds_in_icu < DAY),
)


@shared
def _collections(period: Period) -> Series:
    """The entries since admission, after an empty one there; NaN where the time covered is not known."""
    entries, admitted = period.view.series(_URINE.name), -period.seconds_in_icu
    admissions = Series(np.arange(len(period)), admitted, np.zeros(len(period)))
    entries = Series.merged(admissions, entries[entries.seconds > admitted[entries.row]])
    after_silence = np.diff(entries.seconds, prepend=0) > _LONGEST_COLLECTION
    after_silence[entries.starts] = False
    return entries.with_values(np.where(after_silence, np.nan, entries.value))


@shared
def rate_per_kilogram(period: Period, hours: int) -> Series:
    """In mL/kg/h at each entry, back to the latest entry that is at least `hours` older."""
    weight = period.view.series("weight")
    if not len(weight):
        return weight
    entries = _collections(period)
    passed, unknown = np.nancumsum(entries.value), np.cumsum(np.isnan(entries.value))
    end = np.flatnonzero(held_until(entries) > entries.seconds)
    start = entries.key.searchsorted(entries.key[end] - hours * HOUR, side="right") - 1
    spans = (start >= 0) & (entries.row[start] == entries.row[end]) & (unknown[start] == unknown[end])
    kilograms = weight.per_row(weight.value[last_of_row(weight)], len(period))[entries.row[end]]
    elapsed = np.where(spans, entries.seconds[end] - entries.seconds[start], np.nan) / HOUR
    rate = (passed[end] - passed[start]).round(3) / kilograms / elapsed
    return entries[end].with_values(rate.round(9))


def urine_rate(hours: int, bands: str) -> Criterion:
    def read(period: Period) -> Series:
        return period.taken(rate_per_kilogram(period, hours), _URINE.fresh_hours).known()

    rate = Variable("urine_rate", _URINE.label, _URINE.group, "mL/kg/h", normal=(1, 100), decimals=2)
    return Criterion(
        rate,
        bands,
        read,
        when=f"over {hours} h",
        expected_after_hours=2 * hours,
        uses=(_URINE.name, "weight"),
    )
