"""The mapping: a JSON document that says what the columns of someone's tables mean."""

import json
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ml.clinical.catalogue import SITE_PREFIX, VARIABLES
from ml.errors import InputError
from ml.sources.tabular.roles import ROLES, STAY_ROLES, Layout, roles_of

DateOrder = Literal["day_first", "month_first"]
DecimalMark = Literal[".", ","]
TimeUnit = Literal["seconds", "minutes", "hours", "days"]
Hour = Annotated[float, Field(ge=0, le=24 * 365)]
# For each column, the values that a row must have one of.
Condition = dict[str, list[str]]

MAX_CATEGORIES = 50


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class FieldMapping(_Strict):
    """Where one fact comes from. A bare string stands for `{"column": ...}`."""

    column: str | None = None
    constant: str | None = None
    # The time of day, when `column` holds only the date.
    clock_column: str | None = None
    values: dict[str, str | None] = {}
    only_if: Condition = {}
    # For a time written as a number: (number + add) of these after ICU admission, or before it.
    counts: TimeUnit | None = None
    add: float = 0
    before_admission: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_column_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.column is None) == (self.constant is None):
            raise ValueError("give either a column or a constant")
        if (self.add or self.before_admission) and not self.counts:
            raise ValueError("add and before_admission need counts")
        return self

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.clock_column, *self.only_if) if name]


class VariableMapping(_Strict):
    """What a column of a wide table, or a name in a long one, measures. No `variable` leaves it out."""

    source: str
    variable: str | None
    # For values that come without a unit of their own.
    unit: str | None = None
    values: dict[str, float | None] = {}
    otherwise: float | None = None
    # Each becomes a 0/1 variable of its own.
    categories: Annotated[list[str], Field(max_length=MAX_CATEGORIES)] = []
    # Which number of a cell such as 120/80.
    part: Literal[1, 2] | None = None
    known_at: Literal["row_time"] | Hour | None = None
    # For a site variable: the mapping's author vouches for `known_at`, so training may read it unasked.
    confirmed: bool = False

    @property
    def variables(self) -> list[str]:
        return [f"{self.variable}={category[:60]}" for category in self.categories] or [self.variable or ""]

    @property
    def is_site(self) -> bool:
        return (self.variable or "").startswith(SITE_PREFIX)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.is_site:
            if not 0 < len((self.variable or "").removeprefix(SITE_PREFIX).strip()) <= 60:
                raise ValueError("a site variable needs a name of 1 to 60 characters")
        elif self.categories:
            raise ValueError("only site variables have categories; use values to translate words")
        elif self.variable is not None:
            if not (entry := VARIABLES.get(self.variable)):
                raise ValueError(f"'{self.variable}' is not a catalogue variable or site:NAME")
            if self.unit and not entry.scales(self.unit):
                units = " or ".join(unit or "no unit" for unit in entry.accepted_units)
                raise ValueError(f"{entry.label} is measured in {units}, not '{self.unit}'")
        return self


class TableMapping(_Strict):
    layout: Layout
    # A table is found by its whole header, or else by having every column used; `file` narrows that.
    header: list[str] = []
    file: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    time_zone: str | None = None
    missing: list[str] = []
    keep_rows: Condition = {}
    adds_stays: bool = True
    # When the values of a one-row-per-stay table were known, in hours after ICU admission.
    hour: Hour = 24
    fields: dict[str, FieldMapping] = {}
    variables: list[VariableMapping] = []

    @field_validator("time_zone")
    @classmethod
    def _check_time_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError(f"'{name}' is not a time zone such as Europe/Paris")
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = roles_of(self.layout)
        for name, field in self.fields.items():
            if name not in allowed:
                raise ValueError(f"a {self.layout} table has no field '{name}'; it has {', '.join(allowed)}")
            if field.counts and (ROLES[name].kind != "time" or name == "admitted_at"):
                raise ValueError(f"{name} cannot be counted from admission")
        if self.variables and self.layout in ("diagnoses", "unused"):
            raise ValueError(f"a {self.layout} table has no variables")
        if self.layout == "stays" and any(rule.known_at == "row_time" for rule in self.variables):
            raise ValueError("the rows of a stays table have no time; give known_at as an hour")
        return self

    @property
    def field_columns(self) -> list[str]:
        return [name for field in self.fields.values() for name in field.columns]

    @property
    def columns(self) -> list[str]:
        """Every column that reading needs."""
        measured = [] if self.layout == "long" else [rule.source for rule in self.variables if rule.variable]
        return list(dict.fromkeys([*self.field_columns, *self.keep_rows, *measured]))

    @property
    def describes_stays(self) -> bool:
        return self.layout == "stays" or any(name in STAY_ROLES for name in self.fields)

    def has_header(self, columns: Iterable[str]) -> bool:
        return header_key(self.header) == header_key(columns)

    def fits(self, name: str, columns: Iterable[str]) -> bool:
        if self.file and not fnmatch(name.casefold(), f"*{self.file.casefold()}"):
            return False
        if self.layout == "unused":
            return self.has_header(columns) or bool(self.file)
        return header_key(self.columns) <= header_key(columns)


class Mapping(_Strict):
    version: Literal[1]
    name: Annotated[str, Field(max_length=100)] = ""
    notes: str = ""
    tables: Annotated[list[TableMapping], Field(min_length=1)]

    def document(self) -> dict[str, Any]:
        """As JSON, without what goes without saying."""
        document = self.model_dump(mode="json", exclude_defaults=True)
        for table in document["tables"]:
            for name, field in table.get("fields", {}).items():
                if list(field) == ["column"]:
                    table["fields"][name] = field["column"]
        return document


def header_key(columns: Iterable[str]) -> frozenset[str]:
    return frozenset(name.casefold() for name in columns)


def parse_mapping(document: Any) -> Mapping:
    try:
        return Mapping.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        cause = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        where = f" at {place.lstrip('.')}" if place else ""
        raise InputError(f"The mapping is wrong{where}: {cause.removeprefix('Value error, ')}.") from error


def read_mapping(name: str, content: bytes) -> Mapping:
    try:
        return parse_mapping(json.loads(content.decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not a mapping in JSON ({error}).") from error


def read_mapping_file(path: Path) -> dict[str, Any]:
    return read_mapping(path.name, path.read_bytes()).document()
