"""What the ward needs to know about a patient, whether simulated or replayed."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol

import polars as pl

HOSPITAL = "Demo hospital"
MEDICAL, SURGICAL, CORONARY, CARDIAC_SURGERY = UNITS = (
    "Medical ICU",
    "Surgical ICU",
    "Coronary care",
    "Cardiac surgery recovery",
)

# Times count from admission. A reading that is not `charted` is seen on the monitor only as it happens.
COURSE_READINGS = pl.Schema(
    {
        "variable": pl.String(),
        "taken": pl.Duration("us"),
        "reported": pl.Duration("us"),
        "value": pl.Float64(),
        "charted": pl.Boolean(),
    }
)


@dataclass(frozen=True)
class Course:
    """A whole stay, future included. The ward reveals it as time passes."""

    # Columns of ml.records.STAYS that are known on admission.
    facts: dict[str, Any]
    readings: pl.DataFrame
    length: timedelta
    # How far into the stay the patient is if the ward opens with them in it.
    opening_age: timedelta
    time_in_hospital_before: timedelta | None = None
    destination: str | None = None
    icd10_codes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PastStay:
    """A stay that ended over a year before the ward opened. Times count from admission."""

    stay_id: str
    unit: str
    course: Course
    hospital_death: bool
    left_hospital: timedelta | None
    died: timedelta | None
    # Whether to give its whole chart, on which an alert budget can be measured, or only the first values.
    is_charted: bool = False


class Patients(Protocol):
    format: str

    def next_stay_id(self, unit: str, taken: Container[str]) -> str | None:
        """Who comes to this unit next, if anyone."""

    def course(self, stay_id: str, unit: str) -> Course | None:
        """The same course every time; None for a stay that is not one of these patients."""

    def past(self) -> Iterator[PastStay]:
        """Enough finished stays to give each unit a usual rate of death."""
