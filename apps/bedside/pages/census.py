"""What an administrator sees of the ward: counts by unit, and no patient."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import Unit, User
from apps.bedside.pages.readings import SILENCE


def unit_census(user: User) -> QuerySet[Unit]:
    now = timezone.now()
    on_ward = Q(stays__dataset__kind=settings.WARD)
    in_bed = on_ward & Q(stays__discharged_at=None, stays__discharged_to="")
    week_ago = now - timedelta(days=7)
    return (
        user.units.select_related("hospital")
        .annotate(
            occupied=Count("stays", filter=in_bed),
            reporting=Count("stays", filter=in_bed & Q(stays__snapshot__last_reading_at__gte=now - SILENCE)),
            admitted=Count("stays", filter=on_ward & Q(stays__admitted_at__gte=week_ago)),
            discharged=Count("stays", filter=on_ward & Q(stays__discharged_at__gte=week_ago)),
            last_reading_at=Max("stays__snapshot__last_reading_at", filter=in_bed),
        )
        .order_by("hospital__name", "name")
    )
