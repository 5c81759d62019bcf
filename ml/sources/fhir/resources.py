"""The parts of FHIR R4 resources that are read. Every other element is ignored."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, PlainValidator
from pydantic.alias_generators import to_camel

# What a resource is turned into: some columns of one of the source tables.
Row = dict[str, Any]

NEVER = datetime(1, 1, 1, tzinfo=UTC)

_PARTIAL_DATE = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?")
_YEARS = range(1800, 2300)


def _moment(text: object) -> date:
    if not isinstance(text, str):
        raise ValueError("not a date")
    moment: date
    if partial := _PARTIAL_DATE.fullmatch(text):
        year, month, day = partial.groups()
        # A birth date cut down to its year or month is nearest the truth in the middle.
        moment = date(int(year), int(month or 7), int(day or (15 if month else 1)))
    else:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise ValueError("not a date") from None
        if moment.tzinfo is None:
            raise ValueError("a time needs its UTC offset")
    if moment.year not in _YEARS:
        raise ValueError("not a possible year")
    return moment


# FHIR's dateTime: a `datetime` with its offset, or a `date` where the sender gave no time of day.
Moment = Annotated[date, PlainValidator(_moment)]
Number = Annotated[float, Field(allow_inf_nan=False)]


def instant(moment: date | None) -> datetime | None:
    return moment if isinstance(moment, datetime) else None


class Element(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: tuple[Coding, ...] = ()
    text: str = ""

    @property
    def words(self) -> list[str]:
        return [words for words in (self.text, *(coding.display for coding in self.coding)) if words]

    @property
    def label(self) -> str:
        """For the list of what maps to nothing."""
        first = self.coding[0] if self.coding else Coding()
        return f"{first.display or self.text} ({first.code})".strip() if first.code else self.text


class Identifier(Element):
    value: str = ""


class Reference(Element):
    reference: str = ""
    identifier: Identifier | None = None
    display: str = ""

    @property
    def is_literal(self) -> bool:
        return bool(self.reference) and "?" not in self.reference

    @property
    def key(self) -> str | None:
        """The id, UUID or identifier that the reference ends in."""
        if "?identifier=" in self.reference:
            return unquote(self.reference.partition("?identifier=")[2]).rpartition("|")[2]
        return url_key(self.reference) or (self.identifier and self.identifier.value) or None


def url_key(url: str) -> str:
    return url.partition("/_history/")[0].rpartition("/")[2].removeprefix("urn:uuid:")


class Period(Element):
    start: Moment | None = None
    end: Moment | None = None


class Quantity(Element):
    value: Number | None = None
    system: str = ""
    code: str = ""
    unit: str = ""

    @property
    def spelling(self) -> str:
        is_ucum = not self.system or "unitsofmeasure" in self.system
        return (self.code or self.unit) if is_ucum else (self.unit or self.code)


class Ratio(Element):
    numerator: Quantity
    denominator: Quantity


class Meta(Element):
    last_updated: Moment | None = None


class Resource(Element):
    id: str = ""
    status: str = ""
    meta: Meta | None = None
    identifier: tuple[Identifier, ...] = ()

    @property
    def updated_at(self) -> datetime:
        return instant(self.meta.last_updated if self.meta else None) or NEVER


class HumanName(Element):
    text: str = ""
    family: str = ""
    given: tuple[str | None, ...] = ()

    def __str__(self) -> str:
        return self.text or " ".join(filter(None, (*self.given, self.family)))


class Patient(Resource):
    name: tuple[HumanName, ...] = ()
    gender: str = ""
    birth_date: Moment | None = None
    deceased_boolean: bool = False
    deceased_date_time: Moment | None = None


class Organization(Resource):
    name: str = ""


class Location(Resource):
    name: str = ""
    type: tuple[Concept, ...] = ()
    physical_type: Concept | None = None
    part_of: Reference | None = None
    managing_organization: Reference | None = None


class Medication(Resource):
    code: Concept | None = None


class Visit(Element):
    location: Reference
    status: str = ""
    period: Period | None = None


class Hospitalization(Element):
    admit_source: Concept | None = None
    discharge_disposition: Concept | None = None


class Encounter(Resource):
    subject: Reference | None = None
    setting: Coding | None = Field(None, alias="class")
    type: tuple[Concept, ...] = ()
    service_type: Concept | None = None
    priority: Concept | None = None
    period: Period = Field(default_factory=Period)
    location: tuple[Visit, ...] = ()
    part_of: Reference | None = None
    hospitalization: Hospitalization = Field(default_factory=Hospitalization)
    service_provider: Reference | None = None


class Event(Resource):
    """Something recorded about a patient."""

    subject: Reference | None = None
    encounter: Reference | None = None


class Result(Element):
    code: Concept
    value_quantity: Quantity | None = None
    value_integer: Number | None = None
    value_boolean: bool | None = None
    value_string: str | None = None
    value_codeable_concept: Concept | None = None


class Observation(Event, Result):
    effective_date_time: Moment | None = None
    effective_instant: Moment | None = None
    effective_period: Period | None = None
    category: tuple[Concept, ...] = ()
    specimen: Reference | None = None
    issued: Moment | None = None
    component: tuple[Result, ...] = ()


class Condition(Event):
    code: Concept
    verification_status: Concept | None = None
    recorded_date: Moment | None = None


class Procedure(Event):
    code: Concept = Field(default_factory=Concept)
    category: Concept | None = None
    performed_date_time: Moment | None = None
    performed_period: Period | None = None


class Dosage(Element):
    rate_quantity: Quantity | None = None
    rate_ratio: Ratio | None = None


class MedicationAdministration(Event):
    encounter: Reference | None = Field(None, alias="context")
    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    contained: tuple[Medication, ...] = ()
    effective_date_time: Moment | None = None
    effective_period: Period | None = None
    dosage: Dosage | None = None


def codings(*concepts: Concept | None) -> Iterator[Coding]:
    return (coding for concept in concepts if concept for coding in concept.coding)


RESOURCES: dict[Any, type[Resource]] = {
    model.__name__: model
    for model in (
        *(Patient, Organization, Location, Medication, Encounter),
        *(Observation, Condition, Procedure, MedicationAdministration),
    )
}
