"""Who is calling, what they may do, and how often."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from apps.feed import limits
from apps.feed.models import Token
from apps.feed.tokens import token_check_in


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = token_check_in(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is not known.")
        if token.state != "active":
            raise AuthenticationFailed(f"This token is {token.state}; ask data staff for a new one.")
        if token.dataset.kind != settings.WARD:
            raise AuthenticationFailed(
                f"This token is for the {token.dataset.kind} ward, not the {settings.WARD} one."
            )
        return AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasScope(BasePermission):
    """A view names the `scope` it needs, or None if any token will do."""

    def has_permission(self, request: Request, view: Any) -> bool:
        self.message = f"This needs a token with the {view.scope} scope."
        return isinstance(request.auth, Token) and view.scope in (None, *request.auth.scopes)


class PerMinute(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        token = request.auth
        return not isinstance(token, Token) or token.requests <= limits.MAX_REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - timezone.now().second
