"""Turns stretches of patients' courses into the rows that a feed would send."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from icuweb.demo.course import HOSPITAL, Course, PastStay
from ml.clinical.catalogue import VARIABLES
from ml.sources.source import DIAGNOSIS_ROWS, STAY_ROWS, FrameSource

# Catching up, anything older than this comes only as it was charted, not as the monitor showed it.
MONITOR_MEMORY = timedelta(minutes=10)
FOLLOW_UP = timedelta(days=366)

# Simulated values are in the catalogue's units, which an import still needs to be told.
UNIT_OF_MEASURE = (
    pl.col("variable")
    .cast(pl.String)
    .replace_strict({name: variable.unit for name, variable in VARIABLES.items()})
)


@dataclass
class News:
    """What has happened on the ward up to `now`, gathered into one delivery."""

    now: datetime
    stays: list[dict[str, Any]] = field(default_factory=list)
    readings: list[pl.LazyFrame] = field(default_factory=list)
    diagnoses: list[dict[str, Any]] = field(default_factory=list)

    def admit(self, stay_id: str, course: Course, *, at: datetime, unit: str, bed: str) -> None:
        self._open(stay_id, course, at=at, unit=unit, bed=bed)
        self.report(stay_id, course, admitted_at=at, since=at - timedelta.resolution)

    def discharge(self, stay_id: str, course: Course, *, at: datetime) -> None:
        death = {"died_at": at, "hospital_discharged_at": at} if course.destination == "died" else {}
        self.stays.append(
            {"stay_id": stay_id, "discharged_at": at, "discharged_to": course.destination, **death}
        )

    def recall(self, past: PastStay, *, admitted_at: datetime) -> None:
        """A finished stay and its outcome."""
        course = past.course
        self._open(past.stay_id, course, at=admitted_at, unit=past.unit, bed=None)
        self.stays[-1] |= {
            "discharged_at": admitted_at + course.length,
            "discharged_to": course.destination,
            "hospital_death": past.hospital_death,
            "hospital_discharged_at": None
            if past.left_hospital is None
            else admitted_at + past.left_hospital,
            "died_at": None if past.died is None or past.died > FOLLOW_UP else admitted_at + past.died,
            "followed_until": admitted_at + FOLLOW_UP,
        }
        charted = course.readings.lazy().filter("charted")
        first = course.readings.lazy().sort("taken").unique("variable", keep="first")
        self._add(past.stay_id, charted if past.is_charted else first, admitted_at)

    def report(self, stay_id: str, course: Course, *, admitted_at: datetime, since: datetime) -> None:
        age, reported = self.now - admitted_at, course.readings["reported"]
        rows = course.readings.filter((reported > since - admitted_at) & (reported <= age))
        if rows.height:
            kept = rows.lazy().filter(pl.col("charted") | (pl.col("reported") > age - MONITOR_MEMORY))
            self._add(stay_id, kept, admitted_at)

    def as_source(self, format: str) -> FrameSource:
        return FrameSource(
            format,
            stay_rows=pl.DataFrame(self.stays, schema=STAY_ROWS),
            reading_batches=[pl.concat(self.readings).with_columns(unit=UNIT_OF_MEASURE).collect()]
            if self.readings
            else [],
            diagnosis_rows=pl.DataFrame(self.diagnoses, schema=DIAGNOSIS_ROWS),
        )

    def _open(self, stay_id: str, course: Course, *, at: datetime, unit: str, bed: str | None) -> None:
        place = {"hospital": HOSPITAL, "unit": unit, "bed": bed}
        before = course.time_in_hospital_before
        times = {"admitted_at": at, "hospital_admitted_at": at - before if before else None}
        self.stays.append({"stay_id": stay_id, **times, **place, **course.facts})
        self.diagnoses += [
            {"stay_id": stay_id, "system": "icd10", "code": code, "recorded_at": at}
            for code in course.icd10_codes
        ]

    def _add(self, stay_id: str, rows: pl.LazyFrame, admitted_at: datetime) -> None:
        start = pl.lit(admitted_at)
        times = {"time": start + pl.col("taken"), "available_at": start + pl.col("reported")}
        self.readings.append(rows.select("variable", "value", stay_id=pl.lit(stay_id), **times))
