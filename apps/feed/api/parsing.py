"""JSON bodies, refused early when they are beyond the limits or hold what cannot be stored."""

from collections.abc import Mapping
from typing import IO, Any

import orjson
from rest_framework import status
from rest_framework.exceptions import APIException, ParseError
from rest_framework.parsers import BaseParser

from apps.feed.limits import MAX_BODY_BYTES, MAX_NESTING, MAX_NUMBER, MAX_ROWS


class TooLarge(APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE
    default_detail = f"A request takes up to {MAX_BODY_BYTES >> 20} MB and {MAX_ROWS:,} rows; send several."


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        if parser_context and int(parser_context["request"].headers["Content-Length"]) > MAX_BODY_BYTES:
            raise TooLarge
        try:
            body = orjson.loads(stream.read())
        except orjson.JSONDecodeError as error:
            raise ParseError(
                f"Not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
            ) from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        _check_contents(body)
        return body


class FhirParser(JsonParser):
    media_type = "application/fhir+json"


def _check_contents(body: dict[str, Any]) -> None:
    level: list[Any] = [body]
    for _ in range(MAX_NESTING + 1):
        inside: list[Any] = []
        for item in level:
            if isinstance(item, str):
                if "\0" in item:
                    raise ParseError("Text must not contain a null character.")
            elif isinstance(item, dict):
                inside += (*item, *item.values())
            elif isinstance(item, list):
                inside += item
            elif item and abs(item) > MAX_NUMBER:
                raise ParseError(f"Numbers must be under {MAX_NUMBER:g}.")
        if not (level := inside):
            return
    raise ParseError(f"The JSON is nested over {MAX_NESTING} deep.")
