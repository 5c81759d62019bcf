"""What every endpoint shares."""

import hashlib
from functools import cached_property
from typing import Any, cast

import orjson
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.feed.api.access import BearerToken, HasScope, PerMinute
from apps.feed.api.fields import first_error
from apps.feed.api.parsing import JsonParser
from apps.feed.batches import Sender
from apps.feed.deliveries import Fingerprint, KeyReusedError, NoSuchStayError
from apps.feed.models import Scope, Token
from ml.errors import InputError

_STATUSES = {NoSuchStayError: status.HTTP_404_NOT_FOUND, KeyReusedError: status.HTTP_409_CONFLICT}
_REFUSALS = {
    400: "The request cannot be read or stored. Nothing has changed.",
    401: "The token is missing, unknown, expired or revoked.",
    403: "The token lacks the scope.",
    404: "No such stay in the token's units.",
    409: "The Idempotency-Key was used for a different request.",
    413: "The request is over the limits.",
    415: "The body is not JSON; set its Content-Type.",
    429: "Too many requests; `Retry-After` says how long to wait.",
}
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="Any text that is new for each message and the same for its retries, such as a UUID.",
)


class RefusalSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="The cause and the fix.")


def refusals(*statuses: int) -> dict[int, OpenApiResponse]:
    return {
        code: OpenApiResponse(RefusalSerializer, _REFUSALS[code]) for code in sorted((*statuses, 401, 429))
    }


def writes(operation: str, request: Any, response: Any, *statuses: int, **details: Any) -> Any:
    """Documents a POST."""
    return extend_schema(
        operation_id=operation,
        summary=operation.replace("_", " ").capitalize().replace("fhir", "FHIR"),
        request=request,
        parameters=[_IDEMPOTENCY_KEY],
        responses={200: response, **refusals(400, 403, 409, 413, 415, *statuses)},
        **details,
    )


class FeedView(APIView):
    authentication_classes = [BearerToken]
    permission_classes = [HasScope]
    throttle_classes = [PerMinute]
    parser_classes = [JsonParser]
    metadata_class = None
    scope: str | None = Scope.WRITE

    @property
    def token(self) -> Token:
        return cast(Token, self.request.auth)

    @cached_property
    def sender(self) -> Sender:
        units = list(self.token.units.select_related("hospital"))
        return Sender(self.token, self.token.dataset, units, destinations=units)

    @property
    def fingerprint(self) -> Fingerprint:
        """Without a key, a request is known by its contents, so a retry is harmless under a new token too."""
        content = _digest(self.request.path, self.request.data)
        key = self.request.headers.get("Idempotency-Key")
        return Fingerprint(
            _digest(self.token.uuid, key) if key else _digest(self.token.dataset.uuid, content), content
        )

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ValidationError):
            exc = InputError(first_error(exc))
        if isinstance(exc, InputError):
            return Response({"detail": str(exc)}, _STATUSES.get(type(exc), status.HTTP_400_BAD_REQUEST))
        return super().handle_exception(exc)


def _digest(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)).hexdigest()
