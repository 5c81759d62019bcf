"""What follows from the events of Django's sign-in and of the lockout."""

import time
from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from apps.accounts import audit, sessions
from apps.accounts.models import User


@receiver(user_logged_in)
def start_the_clocks(request: HttpRequest, **_: Any) -> None:
    request.session.update(dict.fromkeys((sessions.STARTED_AT, sessions.ACTIVE_AT), time.time()))


@receiver(user_login_failed)
def record_failed_sign_in(request: HttpRequest, credentials: dict[str, Any], **_: Any) -> None:
    wrong = credentials.get("wrong", "password")
    _record_attempt(request, "user.sign_in_failed", credentials.get("username"), at=wrong)


@receiver(user_locked_out)
def record_lockout(request: HttpRequest, username: str | None, **_: Any) -> None:
    _record_attempt(request, "user.locked_out", username)


def _record_attempt(request: HttpRequest, action: str, username: str | None, **detail: str) -> None:
    # Only a real user's name is kept: people type passwords into the wrong box.
    known = User.objects.filter(username=username).values_list("username", flat=True)
    detail["from"] = sessions.address_of(request)
    audit.record(actor=audit.ANONYMOUS, action=action, subjects=known or [""], detail=detail)
