"""Single sign-on by OpenID Connect: mozilla-django-oidc, with the checks that it leaves to its users."""

import re
import secrets
from typing import Any
from urllib.parse import urlencode

import jwt
import requests
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from mozilla_django_oidc.auth import OIDCAuthenticationBackend

from apps.accounts import audit, services
from apps.accounts.models import User

# All that the libraries raise when a provider is down, misconfigured or not to be believed.
FAILURES = (requests.RequestException, jwt.PyJWTError, SuspiciousOperation, KeyError)

_TIMEOUT = 10
_CLOCK_SKEW = 60
_DISCOVERY_LASTS = 3600
_ALGORITHMS = ["RS256", "PS256", "ES256"]
_ENDPOINTS = {
    "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
    "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
    "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
}


class RefusedError(SuspiciousOperation):
    """Its text is ours, and so is safe to log."""


def provider() -> dict[str, Any]:
    """The issuer's description of itself."""
    issuer = settings.OIDC_ISSUER
    if found := cache.get(issuer):
        return found
    response = requests.get(f"{issuer.rstrip('/')}/.well-known/openid-configuration", timeout=_TIMEOUT)
    response.raise_for_status()
    found = response.json()
    if found["issuer"] != issuer:
        raise RefusedError("The provider's issuer is not exactly ICUWEB_OIDC_ISSUER.")
    addresses = [found[name] for name in _ENDPOINTS.values()] + [found.get("end_session_endpoint", issuer)]
    if not all(address.startswith(("https://", issuer.partition("//")[0])) for address in addresses):
        raise RefusedError("The provider has an endpoint without TLS.")
    cache.set(issuer, found, _DISCOVERY_LASTS)
    return found


def library_setting(name: str, *default: Any) -> Any:
    """Stands in for the library's reading of Django's settings, so that a site need name only its issuer."""
    found = provider()
    chosen = {setting: found[key] for setting, key in _ENDPOINTS.items()} | {
        "OIDC_OP_USER_ENDPOINT": None,
        "OIDC_RP_CLIENT_ID": settings.OIDC_CLIENT_ID,
        "OIDC_RP_CLIENT_SECRET": settings.OIDC_CLIENT_SECRET,
        "OIDC_RP_SCOPES": "openid profile",
        # Makes it fetch the provider's public keys; `get_payload_data` has the algorithms.
        "OIDC_RP_SIGN_ALGO": "RS256",
        "OIDC_USE_PKCE": True,
        "OIDC_TIMEOUT": _TIMEOUT,
        "OIDC_AUTHENTICATION_CALLBACK_URL": "accounts:sso_return",
        "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_post"
        not in found.get("token_endpoint_auth_methods_supported", ()),
        # Ward computers are shared: the provider must not wave the next person through as the last.
        "OIDC_AUTH_REQUEST_EXTRA_PARAMS": {"prompt": "login", "max_age": 0},
    }
    return chosen[name] if name in chosen else default[0]


class Exchange(OIDCAuthenticationBackend):
    """Trades one code for a user. It is no authentication backend, so no other view can be made to run it."""

    get_settings = staticmethod(library_setting)

    def __init__(self, asked_at: float) -> None:
        super().__init__()
        self.asked_at, self.id_token = asked_at, ""

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        claims = jwt.decode(
            token,
            key,
            algorithms=_ALGORITHMS,
            issuer=settings.OIDC_ISSUER,
            audience=settings.OIDC_CLIENT_ID,
            leeway=_CLOCK_SKEW,
            options={"require": ["exp", "iat", "sub", "nonce", "auth_time"]},
        )
        audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
        if {*audiences, claims.get("azp", settings.OIDC_CLIENT_ID)} != {settings.OIDC_CLIENT_ID}:
            raise RefusedError("The token was issued for another client too.")
        if claims["auth_time"] < self.asked_at - _CLOCK_SKEW:
            raise RefusedError("The provider reused an earlier sign-in.")
        if not claims["sub"]:
            raise RefusedError("The token names nobody.")
        return claims

    def get_or_create_user(self, access_token: str, id_token: str, payload: dict[str, Any]) -> User:
        self.id_token = id_token
        return _user_with(payload)


@transaction.atomic
def _user_with(claims: dict[str, Any]) -> User:
    """Names only label a newcomer's request. They never find a user, and no claim grants anything."""
    identity = {"oidc_issuer": claims["iss"], "oidc_subject": claims["sub"]}
    if known := User.objects.filter(**identity).first():
        return known
    username = re.sub(r"[^\w.@+-]", "", str(claims.get("preferred_username", "")), flags=re.ASCII)[:100]
    if not username or services.username_is_taken(username):
        username = f"{username or 'user'}-{secrets.token_hex(3)}"
    full_name = "".join(filter(str.isprintable, str(claims.get("name", ""))))[:200]
    user = User(username=username, full_name=full_name, **identity)
    user.set_unusable_password()
    user.save()
    audit.record(actor=user, action="user.access_requested", subjects=[username], detail=identity)
    return user


def sign_out_address(id_token: str, back_to: str) -> str | None:
    if not (endpoint := provider().get("end_session_endpoint")):
        return None
    query = {
        "id_token_hint": id_token,
        "client_id": settings.OIDC_CLIENT_ID,
        "post_logout_redirect_uri": back_to,
    }
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"
