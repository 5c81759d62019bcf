"""What an administrator sees of the ward: counts by unit, and no patient."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Max, Q
from django.utils import timezone

from apps.accounts.models import User
from apps.bedside.pages.readings import SILENCE
from apps.patients.models import Stay


def unit_census(user: User) -> list[dict[str, Any]]:
    now = timezone.now()
    week_ago, in_bed = now - timedelta(days=7), Q(discharged_at=None, discharged_to="")
    counts = (
        Stay.objects.on_ward()
        .filter(Q(discharged_at=None) | Q(discharged_at__gte=week_ago))
        .values("unit")
        .annotate(
            occupied=Count("pk", filter=in_bed),
            reporting=Count("pk", filter=in_bed & Q(snapshot__last_reading_at__gte=now - SILENCE)),
            admitted=Count("pk", filter=Q(admitted_at__gte=week_ago)),
            discharged=Count("discharged_at"),
            last_reading_at=Max("snapshot__last_reading_at", filter=in_bed),
        )
    )
    by_unit = {row["unit"]: row for row in counts}
    empty = dict.fromkeys(("occupied", "reporting", "admitted", "discharged"), 0)
    units = user.units.select_related("hospital").order_by("hospital__name", "name")
    return [{**by_unit.get(unit.pk, empty), "unit": unit} for unit in units]
