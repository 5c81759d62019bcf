"""Conditions, and procedures coded for billing."""

from datetime import UTC, date, datetime, time, timedelta

from ml.sources.fhir.codes import system_of
from ml.sources.fhir.resources import Condition, Event, Procedure, Row, codings, instant

# From midnight UTC until that date is over in every time zone.
_DAY_IS_OVER = timedelta(hours=36)


def diagnosis_rows(event: Event) -> list[Row]:
    """DIAGNOSIS_ROWS that have yet to find their stays; none for other kinds of event."""
    if not isinstance(event, Condition | Procedure):
        return []
    coded = [(system_of(coding), coding.code) for coding in event.code.coding]
    icd = [(system, code) for system, code in coded if system in ("icd9", "icd10")]
    if isinstance(event, Procedure):
        done = event.status not in ("entered-in-error", "not-done", "preparation")
        return [{"system": f"{system}_procedure", "code": code} for system, code in icd if done]

    row: Row = {"recorded_at": _known_by(event.recorded_date)}
    if any(coding.code in ("refuted", "entered-in-error") for coding in codings(event.verification_status)):
        row["problem"] = "Refuted or entered in error"
    standard = icd + [(system, code) for system, code in coded if system == "snomed"]
    chosen = standard or [("other", coded[0][1] if coded else "")]
    return [row | {"system": system, "code": code} for system, code in chosen]


def _known_by(recorded: date | None) -> datetime | None:
    if recorded is None:
        return None
    return instant(recorded) or datetime.combine(recorded, time(), UTC) + _DAY_IS_OVER
