"""When a signed-in session begins, how long it lasts, and how it ends."""

import time
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Literal

from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest

from apps.accounts import audit, notices
from apps.accounts.models import User

Proof = Literal["password", "password and code", "single sign-on"]

# Activity is written down no more often than this, in seconds.
RESOLUTION = 60
STARTED_AT, ACTIVE_AT, _PROOF = "session.started_at", "session.active_at", "session.proof"


def begin(request: HttpRequest, user: User, proof: Proof) -> None:
    news = notices.since_last_sign_in(user)
    # This backend only loads the user for each later request, and refuses one who has been deactivated.
    auth.login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    request.session[_PROOF] = proof
    audit.record(actor=user, action="user.signed_in", detail={"by": proof, "from": address_of(request)})
    if news:
        messages.info(request, news)


def end(request: HttpRequest, why: str = "") -> None:
    if isinstance(request.user, User):
        audit.record(actor=request.user, action="user.signed_out", detail={"why": why} if why else None)
    auth.logout(request)


def keep_or_end(request: HttpRequest) -> None:
    """Runs before every view."""
    session = request.session
    if auth.SESSION_KEY not in session:
        return
    until_idle, until_over = _seconds_left(request)
    if until_idle <= 0:
        why = f"after {settings.IDLE_MINUTES} minutes without activity"
    elif until_over <= 0:
        why = f"{settings.SESSION_COOKIE_AGE // 3600} hours after signing in"
    elif settings.SECOND_FACTOR_REQUIRED and session.get(_PROOF) == "password":
        why = "because this site now asks for a second factor"
    else:
        if not is_background(request) and time.time() - session[ACTIVE_AT] > RESOLUTION:
            note_activity(request)
        return
    end(request, why)
    messages.info(request, f"You were signed out {why}.")


def countdown(request: HttpRequest) -> dict[str, Any]:
    """What a page needs in order to warn its reader, and to leave the screen in time."""
    until_idle, until_over = _seconds_left(request)
    return {
        "user": request.user.get_username(),
        "seconds": min(until_idle, until_over),
        "final": until_over <= until_idle,
    }


def _seconds_left(request: HttpRequest) -> tuple[float, float]:
    """Until the session is idle, and until it is over however busy."""
    now, session = time.time(), request.session
    return (
        session.get(ACTIVE_AT, 0) + settings.IDLE_MINUTES * 60 - now,
        session.get(STARTED_AT, 0) + settings.SESSION_COOKIE_AGE - now,
    )


def note_activity(request: HttpRequest) -> None:
    request.session[ACTIVE_AT] = time.time()


def is_background(request: HttpRequest) -> bool:
    """A page reading for itself, which says nothing of whether anyone is there."""
    by_script = (
        "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"
    )
    return by_script and request.method in ("GET", "HEAD")


def address_of(request: HttpRequest) -> str:
    address = request.META.get("REMOTE_ADDR", "")
    if settings.SECURE_PROXY_SSL_HEADER:
        # Only the last entry is our own proxy's word.
        address = request.headers.get("X-Forwarded-For", address).rpartition(",")[2].strip()
    with suppress(ValueError):
        return str(ip_address(address))
    return "unknown"
