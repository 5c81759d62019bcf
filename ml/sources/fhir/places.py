"""Where an encounter has been: units, beds, and what kind of care each unit gives."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from ml.sources.fhir.directory import Directory
from ml.sources.fhir.resources import (
    Concept,
    Encounter,
    Location,
    Organization,
    Period,
    Reference,
    codings,
    instant,
)

# HL7's location roles, SNOMED CT, and the contact types of Germany's core data set.
_CODES = {
    **dict.fromkeys(("ICU", "PEDICU", "CCU", "309904001", "305351004", "intensivstationaer"), "icu"),
    **dict.fromkeys(("ER", "ETU"), "emergency"),
}
# The first that matches: "ICU step-down" is not intensive care.
_NAMES = {
    "step_down": re.compile(r"(?i)step.?down|intermediate|high.dependency|\b(HDU|SDU)\b"),
    "icu": re.compile(r"\b[A-Z]{0,3}ICU\b|(?i:\b(icu|itu|ccu)\b|intensiv|(critical|coronary) care)"),
    "emergency": re.compile(r"(?i)emergency"),
    "theatre": re.compile(r"(?i)operating|theatre|recovery room|\bPACU\b"),
}
_WAITING_AREA = re.compile(r"(?i)lounge")
_WITHIN_A_UNIT = ("bd", "ro")
_MAX_DEPTH = 8


@dataclass(frozen=True)
class Place:
    unit: str | None = None
    bed: str | None = None
    hospital: str | None = None
    # One of `ORIGINS`; None where nothing is known of the location.
    care: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    in_bed_since: datetime | None = None


def care_given(concepts: Iterable[Concept | None], names: Iterable[str] = ()) -> str | None:
    present = [concept for concept in concepts if concept]
    if coded := next((_CODES[coding.code] for coding in codings(*present) if coding.code in _CODES), None):
        return coded
    words = " | ".join((*names, *(words for concept in present for words in concept.words)))
    return next((care for care, pattern in _NAMES.items() if pattern.search(words)), None)


def organization_name(directory: Directory, reference: Reference | None) -> str | None:
    organization = directory.find(Organization, reference)
    return (organization.name if organization else reference and reference.display) or None


def itinerary(directory: Directory, encounter: Encounter, icu_names: Collection[str]) -> list[Place]:
    """The units that an encounter passed through, in order. A move to another bed is no new place."""
    visits = []
    for visit in encounter.location:
        if visit.status not in ("planned", "reserved"):
            period = visit.period or Period()
            start = instant(period.start or encounter.period.start)
            end = instant(period.end or encounter.period.end)
            visits.append(
                replace(
                    _place(directory, visit.location, icu_names), start=start, end=end, in_bed_since=start
                )
            )
    visits = [visit for visit in visits if not _WAITING_AREA.search(visit.unit or "")]
    places: list[Place] = []
    for place in sorted(visits, key=lambda place: place.start.timestamp() if place.start else 0):
        last = places[-1] if places else Place()
        moved_on = last.end and place.start and last.end < place.start
        # A bed that names no unit is in the unit listed with it.
        if places and not moved_on and (place.unit == last.unit or not place.unit or not last.unit):
            named = place if place.unit else last
            places[-1] = replace(
                named, bed=place.bed or last.bed, start=last.start, end=place.end, in_bed_since=place.start
            )
            continue
        if places and place.start and place.start != last.start and (not last.end or last.end > place.start):
            places[-1] = replace(last, end=place.start)
        places.append(place)
    return places


def _place(directory: Directory, reference: Reference, icu_names: Collection[str]) -> Place:
    location = directory.find(Location, reference) or Location(name=reference.display)
    bed = None
    types: list[Concept] = []
    for _ in range(_MAX_DEPTH):
        types += location.type
        if not any(coding.code in _WITHIN_A_UNIT for coding in codings(location.physical_type)):
            break
        bed = bed or location.name
        parent = location.part_of or Reference()
        location = directory.find(Location, parent) or Location(name=parent.display)
    care = "icu" if location.name in icu_names else care_given(types, [location.name])
    return Place(
        unit=location.name or None,
        bed=bed,
        hospital=organization_name(directory, location.managing_organization),
        care=care or ("ward" if location.name else None),
    )
