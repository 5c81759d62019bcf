"""What a physician can say to an alert."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.warning.models import Alert, Watch
from ml.errors import InputError
from ml.hourly.alerting import SHOCK

SNOOZE_HOURS = (1, 2, 4)


@transaction.atomic
def alert_answer(
    *, alert: Alert, answer: str, actor: audit.Actor, hours: int | None = None, reason: str = ""
) -> None:
    if answer not in Alert.Answer.values:
        raise InputError("An alert can be acknowledged, snoozed or dismissed.")
    if answer == Alert.Answer.SNOOZED and hours not in SNOOZE_HOURS:
        raise InputError("An alert can be snoozed for 1, 2 or 4 hours.")
    if answer == Alert.Answer.DISMISSED and reason not in Alert.Reason.values:
        raise InputError("Choose a reason to dismiss the alert.")

    now = timezone.now()
    shown = Watch.objects.filter(stay=alert.stay_id).values_list("risk", "changes")
    current, changes = shown.first() or (None, {})
    shocks = [told["hour"] for told in (alert.changes, changes) if _tells_of_shock(told)]
    changed = (
        Alert.objects.live()
        .filter(pk=alert.pk)
        .update(
            answer=answer,
            answered_at=now,
            answered_by=audit.name_of(actor),
            snoozed_until=now + timedelta(hours=hours) if hours and answer == Alert.Answer.SNOOZED else None,
            reason=reason if answer == Alert.Answer.DISMISSED else "",
            known_risk=max(alert.risk, current or 0),
            known_shock_hour=max(shocks, default=alert.known_shock_hour),
        )
    )
    if not changed:
        raise InputError(
            "That alert had already ended or been raised again, so your answer was not recorded."
        )
    audit.record(actor=actor, action=f"alert.{answer}", subjects=[alert.uuid])


def _tells_of_shock(changes: dict[str, Any]) -> bool:
    return any(driver["variable"] == SHOCK for driver in changes.get("drivers", ()))
