"""Sent by the clock. Each finds its work in the database, so a lost or doubled message is harmless."""

from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from apps.monitoring.alert_load import alert_load_check
from apps.monitoring.feed import feed_check
from apps.monitoring.models import Checkup, followed_versions
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from ml.localising.drift import FEWEST_STAYS

_CHECKUP_LASTS = timedelta(hours=6)


@shared_task(name="monitoring.feed")
def feed() -> None:
    feed_check()
    alert_load_check()


@shared_task(name="monitoring.models")
def models() -> None:
    if Stay.objects.on_ward()[:FEWEST_STAYS].count() < FEWEST_STAYS:
        return
    from apps.monitoring.checkups import checkups_update, model_findings_update

    fresh = Checkup.objects.filter(ward=settings.WARD, computed_at__gt=timezone.now() - _CHECKUP_LASTS)
    # A model that has just gone into shadow has yet to be set beside the one in use.
    fresh = fresh.filter(~Q(version__state=ModelVersion.State.SHADOW) | Q(result__has_key="head_to_head"))
    checkups_update(versions=list(followed_versions().exclude(pk__in=fresh.values("version"))))
    model_findings_update()
