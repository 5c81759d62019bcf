"""The pieces that request bodies are made of."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from apps.feed.times import to_instant
from ml.clinical.vocabulary import MAX_TEXT

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = "[Tt ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?([Zz]| ?[+-][0-9]{2}(:?[0-9]{2})?)?"


class Body(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        # A misspelt `retracted` must not pass for a value.
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise ValidationError(
                {unknown[0][:MAX_TEXT]: [f"No such field; there are {', '.join(self.fields)}."]}
            )
        return super().to_internal_value(data)


class Text(serializers.CharField):
    """A whole number is taken as its digits. A fraction is refused: 12.0 is not stay 12."""

    def __init__(self, help_text: str | None = None, **options: Any) -> None:
        options.setdefault("allow_blank", not options.get("required", True))
        super().__init__(help_text=help_text, **options)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if isinstance(data, float):
            self.fail("invalid")
        if isinstance(data, str) and len(data) > MAX_TEXT:
            self.fail("max_length", max_length=MAX_TEXT)
        # Rows with a blank `measurement_id` must not take each other for the same measurement.
        return super().run_validation(data) or None


class Code(serializers.RegexField):
    def __init__(self) -> None:
        super().__init__(r"^[^\s,;|]+$", max_length=20)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError("Send a code as text: as a number, 038.9 would lose its zero.")
        return super().to_internal_value(data)


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if type(data) not in (int, float):
            self.fail("invalid")
        return super().to_internal_value(data)


@extend_schema_field({"type": ["boolean", "integer"], "minimum": 0, "maximum": 1})
class Flag(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> bool:
        if data not in (0, 1):
            raise ValidationError("Must be true or false.")
        return bool(data)


class Time(serializers.DateTimeField):
    """A bare date is refused: read as midnight, a result would seem known before it was."""

    # Python alone would read the offset of 2026-03-01+01:00 as one o'clock.
    form = re.compile(rf"^{_DATE}{_CLOCK}$")
    fold: int | None = None
    default_error_messages = {"invalid": "Give a date and a time of day, such as 2026-03-01T14:05:00+01:00."}

    def __init__(self, help_text: str | None = None, **options: Any) -> None:
        super().__init__(help_text=help_text, default_timezone=UTC, **options)

    def to_internal_value(self, value: Any) -> datetime:
        if not isinstance(value, str) or not self.form.fullmatch(value):
            self.fail("invalid")
        return super().to_internal_value(value.upper())

    def enforce_timezone(self, value: datetime) -> datetime:
        return to_instant(value, fold=self.fold)


class DateOrTime(Time):
    form = re.compile(rf"^{_DATE}({_CLOCK})?$")
    fold = 0
    default_error_messages = {"invalid": "Give a date, such as 2026-03-01, with or without a time of day."}


@extend_schema_field({"type": ["number", "string", "boolean"], "maxLength": MAX_TEXT})
class Value(serializers.Field[Any, Any, Any, Any]):
    """A number, or text such as `<0.1`."""

    def to_internal_value(self, data: Any) -> float | str:
        if isinstance(data, bool):
            return "yes" if data else "no"
        if isinstance(data, int | float):
            return float(data)
        if isinstance(data, str) and len(data) <= MAX_TEXT:
            return data
        raise ValidationError("Must be a number or a short text.")


def first_error(error: ValidationError) -> str:
    detail: Any = error.detail
    path = []
    while not isinstance(detail, str):
        if isinstance(detail, Mapping):
            name, detail = next(iter(detail.items()))
            path.append(f"{name}: ")
        else:
            detail = detail[0]
    return "".join(path) + detail
