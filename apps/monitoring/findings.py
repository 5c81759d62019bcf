import logging
from collections.abc import Mapping

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.monitoring.models import Finding
from apps.patients.sql import lock_until_commit

logger = logging.getLogger(__name__)


@transaction.atomic
def findings_update(*, kind: Finding.Kind, found: Mapping[str, str]) -> None:
    """`found` is all that is wrong of this kind now, as texts by subject."""
    lock_until_commit("findings")
    still_open = Finding.objects.open().filter(kind=kind)
    for subject, text in found.items():
        if not still_open.filter(subject=subject).update(text=text):
            Finding.objects.create(ward=settings.WARD, kind=kind, subject=subject, text=text)
            # A demo's patients are unlike any model's, which is no reason to fill its terminal.
            logger.log(
                logging.WARNING if settings.WARD == "live" else logging.INFO, "%s: %s", kind.label, text
            )
    if kind not in Finding.CLOSED_BY_HAND:
        still_open.exclude(subject__in=list(found)).update(closed_at=timezone.now())


@transaction.atomic
def finding_close(*, finding: Finding, actor: audit.Actor) -> None:
    if (
        Finding.objects.open()
        .filter(pk=finding.pk)
        .update(closed_at=timezone.now(), closed_by=audit.name_of(actor))
    ):
        audit.record(actor=actor, action="finding.closed", subjects=[finding.uuid])
