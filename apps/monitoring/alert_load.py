"""Each unit's sepsis alerts over the last week, against what it agreed to."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q, QuerySet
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
        Q(discharged_at=None, discharged_to="") | Q(discharged_at__gt=start), sepsis_watch__isnull=False
    )
    for unit in units.filter(pk__in=watched.values("unit")).select_related("hospital", "alert_budget"):
        stays = watched.filter(unit=unit)
        spans = stays.values_list("admitted_at", "discharged_at")
        days = sum(((left or now) - max(came, start)) / timedelta(days=1) for came, left in spans)
        version = ModelVersion.objects.seen_in(unit).filter(outcome=SEPSIS_ONSET).first()
        if version and days >= 1:
            alerts = Alert.objects.filter(stay__in=stays, raised_at__gt=start).count()
            own = getattr(unit, "alert_budget", None)
            budget = own.episodes if own else version.card["details"]["budget"]
            loads.append(Load(unit, alerts, 100 * alerts / days, budget))
    return loads


def alert_load_check() -> None:
    over = {
        str(load.unit.pk): f"{load.unit} had {load.rate:.0f} sepsis alerts per 100 patient-days this week, "
        f"against a budget of {load.budget:.0f}."
        for load in alert_loads(Unit.objects.all())
        if load.is_over
    }
    findings_update(kind=Finding.Kind.ALERTS, found=over)
