"""Telling another system that an alert was raised. It is told opaque identifiers and nothing clinical."""

import hmac
import json
import logging
from datetime import datetime, timedelta
from http.client import HTTPException
from typing import Any
from urllib.request import HTTPRedirectHandler, Request, build_opener

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.warning.models import Alert

logger = logging.getLogger(__name__)

# The waits double from half a minute, so the last attempt comes about two hours after the first.
MOST_ATTEMPTS = 9
_FIRST_WAIT = timedelta(seconds=30)
_TIMEOUT_SECONDS = 3


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def notify_soon(now: datetime) -> datetime | None:
    """A new alert's `notify_at`."""
    # Demo patients must never page anyone.
    if not settings.WEBHOOK_URL or settings.WARD != Dataset.Kind.LIVE:
        return None
    transaction.on_commit(lambda: current_app.send_task("warning.notify"), robust=True)
    return now


def webhooks_send() -> None:
    """Stops at the first failure, so that a receiver that is down holds a worker for one timeout at most."""
    while settings.WEBHOOK_URL and (alert := _claim()):
        try:
            _post(alert)
        except (OSError, HTTPException) as error:
            logger.warning("The webhook failed for %s: %s", alert, type(error).__name__)
            if alert.notify_at is None:
                audit.record(actor="icuweb", action="webhook.abandoned", subjects=[alert.uuid])
            return
        Alert.objects.filter(pk=alert.pk).update(notify_at=None)
        audit.record(actor="icuweb", action="webhook.delivered", subjects=[alert.uuid])


@transaction.atomic
def _claim() -> Alert | None:
    """The next attempt is booked before this one is made: no lock is held while waiting on the network."""
    now = timezone.now()
    due = Alert.objects.filter(notify_at__lte=now).select_related("stay__unit").order_by("notify_at")
    if alert := due.select_for_update(skip_locked=True, of=["self"]).first():
        retry_at = now + _FIRST_WAIT * 2**alert.notify_attempts
        alert.notify_attempts += 1
        alert.notify_at = retry_at if alert.notify_attempts < MOST_ATTEMPTS else None
        alert.save(update_fields=["notify_at", "notify_attempts"])
    return alert


def _post(alert: Alert) -> None:
    names = {"alert": alert.uuid, "stay": alert.stay.uuid, "unit": alert.stay.unit.uuid}
    body = json.dumps({"event": "alert.raised", **names}, default=str).encode()
    timestamp = str(int(timezone.now().timestamp()))
    signature = hmac.new(
        settings.WEBHOOK_SECRET.encode(), f"{timestamp}.".encode() + body, "sha256"
    ).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "Icuweb-Timestamp": timestamp,
        "Icuweb-Signature": signature,
    }
    build_opener(_NoRedirects).open(
        Request(settings.WEBHOOK_URL, body, headers), timeout=_TIMEOUT_SECONDS
    ).close()
