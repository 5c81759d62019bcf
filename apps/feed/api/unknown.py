from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from apps.feed.api.base import FeedView


@extend_schema(exclude=True)
class Unknown(FeedView):
    """A program that mistypes an address gets JSON, not the page that a person would."""

    scope = None

    def get(self, request: Request, rest: str) -> Response:
        raise NotFound(
            "There is no such address; /api/v1/openapi.json lists them. A stay is named by its UUID."
        )

    post = get
