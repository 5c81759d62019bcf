"""The pieces that request bodies are made of."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from apps.feed.times import to_instant
from ml.clinical.vocabulary import MAX_TEXT

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}

_DATE_LENGTH = len("2000-01-01")


class Body(serializers.Serializer[Any]):
    def to_internal_value(self, data: Any) -> Any:
        # A misspelt `retracted` must not pass for a value.
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            raise ValidationError(
                {unknown[0][:MAX_TEXT]: [f"No such field; there are {', '.join(self.fields)}."]}
            )
        return super().to_internal_value(data)


class Text(serializers.CharField):
    def __init__(self, help_text: str | None = None, **options: Any) -> None:
        options.setdefault("allow_blank", not options.get("required", True))
        super().__init__(
            min_length=None if options["allow_blank"] else 1,
            max_length=MAX_TEXT,
            help_text=help_text,
            **options,
        )

    def run_validation(self, data: Any = serializers.empty) -> Any:
        # Rows with a blank `measurement_id` must not take each other for the same measurement.
        return super().run_validation(data) or None


class Time(serializers.DateTimeField):
    """A bare date is refused: read as midnight, a result would seem known before it was."""

    def __init__(self, help_text: str | None = None, **options: Any) -> None:
        super().__init__(help_text=help_text, default_timezone=UTC, **options)

    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and len(value) <= _DATE_LENGTH:
            raise ValidationError("Give a date and a time of day, such as 2026-03-01T14:05:00+01:00.")
        return super().to_internal_value(value)

    def enforce_timezone(self, value: datetime) -> datetime:
        return to_instant(value)


class DateOrTime(serializers.DateTimeField):
    def enforce_timezone(self, value: datetime) -> datetime:
        return to_instant(value, fold=0)


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}, {"type": "boolean"}]})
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
