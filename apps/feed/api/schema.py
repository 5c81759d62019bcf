"""Saying in the OpenAPI schema exactly what the fields accept. Defining a class registers it."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension, OpenApiSerializerFieldExtension

from apps.feed.api.fields import Body, Text, Time
from ml.clinical.vocabulary import MAX_TEXT


class BodySchema(OpenApiSerializerExtension):
    target_class = Body
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        usual = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return {**usual, "additionalProperties": False}


class TextSchema(OpenApiSerializerFieldExtension):
    target_class = Text

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        not_blank = {} if self.target.allow_blank else {"pattern": r"\S"}
        return {"type": ["string", "integer"], "maxLength": MAX_TEXT, **not_blank}


class TimeSchema(OpenApiSerializerFieldExtension):
    target_class = Time
    match_subclasses = True

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        # `date-time` alone would rule out a time without an offset.
        forms = [{"format": "date-time"}, {"pattern": self.target.form.pattern}]
        return {"type": "string", "anyOf": forms, "examples": ["2026-03-01T14:05:00+01:00"]}
