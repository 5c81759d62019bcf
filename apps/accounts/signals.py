"""Audit rows for the events that Django's own sign-in views cause."""

from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver

from apps.accounts import audit
from apps.accounts.models import User


@receiver(user_logged_in)
def record_sign_in(user: User, **_: Any) -> None:
    audit.record(actor=user, action="user.signed_in")


@receiver(user_logged_out)
def record_sign_out(user: User | None, **_: Any) -> None:
    if user:
        audit.record(actor=user, action="user.signed_out")


@receiver(user_login_failed)
def record_failed_sign_in(credentials: dict[str, Any], **_: Any) -> None:
    _record_attempt("user.sign_in_failed", credentials.get("username"))


@receiver(user_locked_out)
def record_lockout(username: str | None, **_: Any) -> None:
    _record_attempt("user.locked_out", username)


def _record_attempt(action: str, username: str | None) -> None:
    # Only a real user's name is kept: people type passwords into the wrong box.
    known = User.objects.filter(username=username).values_list("username", flat=True)
    audit.record(actor="anonymous", action=action, subjects=known or [""])
