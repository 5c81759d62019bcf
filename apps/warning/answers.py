"""What a physician can say to an alert."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.warning.models import Alert, Watch
from ml.errors import InputError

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
    current = Watch.objects.filter(stay=alert.stay_id).values_list("risk", flat=True).first()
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
        )
    )
    if not changed:
        raise InputError(
            "That alert had already ended or been raised again, so your answer was not recorded."
        )
    audit.record(actor=actor, action=f"alert.{answer}", subjects=[alert.uuid])
