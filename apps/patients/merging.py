"""Merging a feed's many small series into few.

A monitor that sends ten values a minute leaves 14,400 rows a day for one bed, and scoring reads them all.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count
from django.db.models.functions import Length

from apps.patients.measurements import WIDTH, series_repack
from apps.patients.models import Dataset, MeasurementSeries, Stay
from apps.patients.sql import lock_until_commit

# A variable's small series are merged once there are this many. A larger one is never written again.
MANY_SERIES = 16
SMALL_VALUES = 250
_STAYS_AT_ONCE = 100


def ward_series_merge() -> None:
    beds = Stay.objects.occupying_beds().order_by("pk")
    stays = list(beds.values_list("pk", flat=True))
    for start in range(0, len(stays), _STAYS_AT_ONCE):
        _merge(stays[start : start + _STAYS_AT_ONCE])


@transaction.atomic
def _merge(stays: Sequence[int]) -> None:
    lock_until_commit("dataset", Dataset.objects.ward().pk, shared=True)
    lock_until_commit("merging")
    series = MeasurementSeries.objects.alias(size=Length("values"))
    small = series.filter(stay__in=stays, size__lt=SMALL_VALUES * WIDTH)
    counts = small.values_list("variable", "stay").annotate(count=Count("*"))
    crowded: dict[str, list[int]] = {}
    for variable, stay, _ in counts.filter(count__gte=MANY_SERIES):
        crowded.setdefault(variable, []).append(stay)
    for variable, some in crowded.items():
        series_repack(small.filter(variable=variable, stay__in=some))
