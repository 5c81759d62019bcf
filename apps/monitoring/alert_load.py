"""Each unit's sepsis alerts over the last week, against what it agreed to."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q, QuerySet, Sum, Value
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from apps.accounts.models import Unit
from apps.monitoring.findings import findings_update
from apps.monitoring.models import Finding
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.warning.models import Alert
from ml.outcomes.registry import SEPSIS_ONSET

_WEEK = timedelta(days=7)
_OVERRUN, _FEWEST_ALERTS = 1.5, 10


@dataclass(frozen=True)
class Load:
    unit: Unit
    alerts: int
    # Both per 100 patient-days.
    rate: float
    budget: float

    @property
    def is_over(self) -> bool:
        return self.alerts >= _FEWEST_ALERTS and self.rate > _OVERRUN * self.budget


def alert_loads(units: QuerySet[Unit]) -> list[Load]:
    now = timezone.now()
    start, loads = now - _WEEK, []
    watched = Stay.objects.on_ward().filter(
        Q(discharged_at=None, discharged_to="") | Q(discharged_at__gt=start),
        sepsis_watch__isnull=False,
        unit__in=units,
    )
    span = Coalesce("discharged_at", Value(now)) - Greatest("admitted_at", Value(start))
    spans = dict(watched.values_list("unit").annotate(time=Sum(span)))
    raised = Alert.objects.filter(stay__in=watched, raised_at__gt=start)
    alerts = dict(raised.values_list("stay__unit").annotate(Count("pk")))
    models = ModelVersion.objects.active().filter(outcome=SEPSIS_ONSET)
    defaults: dict[int | None, float] = dict(models.values_list("unit", "card__details__budget"))
    for unit in units.filter(pk__in=spans).select_related("hospital", "alert_budget"):
        days, default = spans[unit.pk] / timedelta(days=1), defaults.get(unit.pk, defaults.get(None))
        if default is not None and days >= 1:
            own, count = getattr(unit, "alert_budget", None), alerts.get(unit.pk, 0)
            loads.append(Load(unit, count, 100 * count / days, own.episodes if own else default))
    return loads


def alert_load_check() -> None:
    over = {
        str(load.unit.pk): f"{load.unit} had {load.rate:.0f} sepsis alerts per 100 patient-days this week, "
        f"against a budget of {load.budget:.0f}."
        for load in alert_loads(Unit.objects.all())
        if load.is_over
    }
    findings_update(kind=Finding.Kind.ALERTS, found=over)
