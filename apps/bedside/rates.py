"""Each unit's usual rate of each outcome, from the ward's own past stays."""

from datetime import timedelta

import polars as pl
from django.conf import settings
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from apps.accounts.models import Unit
from apps.bedside.models import UnitRate
from apps.bedside.predictions import LANDMARKS
from apps.patients.models import Dataset
from apps.patients.reading import dataset_parts
from apps.patients.sql import lock_until_commit

REFRESH = timedelta(hours=6)


def rates_are_due() -> bool:
    units = Unit.objects.filter(stays__dataset__kind=settings.WARD)
    rates = UnitRate.objects.filter(ward=settings.WARD)
    oldest = rates.aggregate(oldest=Min("computed_at"))["oldest"]
    return timezone.now() - oldest > REFRESH if oldest else units.exists()


@transaction.atomic
def rates_update() -> None:
    lock_until_commit("rates")
    candidates: dict[str, list[pl.DataFrame]] = {name: [] for name in LANDMARKS}
    for part in dataset_parts(Dataset.objects.ward()):
        for name, outcome in LANDMARKS.items():
            candidates[name].append(outcome.candidates(part))
    units = {
        (hospital, name): pk
        for hospital, name, pk in Unit.objects.values_list("hospital__name", "name", "pk")
    }
    rates = []
    for name, parts in candidates.items():
        if parts:
            cohort = LANDMARKS[name].judge(pl.concat(parts))
            counts = cohort.group_by("hospital", "unit").agg(
                stays=pl.col("label").count(), events=pl.col("label").sum()
            )
            rates += [
                UnitRate(
                    unit_id=units[hospital, unit],
                    ward=settings.WARD,
                    outcome=name,
                    stays=stays,
                    events=events,
                )
                for hospital, unit, stays, events in counts.iter_rows()
            ]
    UnitRate.objects.filter(ward=settings.WARD).delete()
    UnitRate.objects.bulk_create(rates)
