"""A unit's alert budget, and the measurements it is chosen from."""

from typing import Any

from celery import current_app
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.bedside.models import Snapshot
from apps.patients.models import Dataset, Stay
from apps.patients.sql import lock_until_commit
from apps.registry.models import ModelVersion
from apps.warning.models import Budget, TradeOff
from ml.errors import InputError
from ml.hourly.tradeoff import Figures, point_within, ward_threshold


def threshold_for(unit: Unit, version: ModelVersion, card: dict[str, Any]) -> float:
    """A budget outlives a change of model: the new one's threshold is then read from its own card."""
    budget = getattr(unit, "alert_budget", None)
    if budget and budget.model_id == version.pk:
        return budget.threshold
    return ward_threshold(card["details"], budget.episodes if budget else None)


def measured(unit: Unit, version: ModelVersion) -> TradeOff | None:
    return (
        unit.trade_offs.filter(model=version, state=TradeOff.State.FINISHED).select_related("dataset").first()
    )


def curve_for(unit: Unit, version: ModelVersion) -> list[Figures]:
    own = measured(unit, version)
    return (own.result if own else version.card["details"])["curve"]


@transaction.atomic
def budget_set(*, unit: Unit, version: ModelVersion, episodes: float, actor: audit.Actor) -> None:
    points = curve_for(unit, version)
    fewest, most = (round(point["episodes"], 1) for point in (points[0], points[-1]))
    if not max(fewest, 0.1) <= episodes <= most:
        raise InputError(
            f"Choose a budget from {max(fewest, 0.1):g} to {most:g} alerts per 100 patient-days."
        )
    chosen = {"episodes": episodes, "threshold": point_within(points, {"episodes": episodes})["threshold"]}
    Budget.objects.update_or_create(
        unit=unit, defaults=chosen | {"model": version, "set_by": audit.name_of(actor)}
    )
    audit.record(actor=actor, action="alert_budget.set", subjects=[unit.uuid], detail=chosen)
    # A bed that a worker holds is skipped rather than waited for; it is due again within minutes anyway.
    beds = Snapshot.objects.filter(stay__in=Stay.objects.occupying_beds().filter(unit=unit))
    free = beds.select_for_update(skip_locked=True).values("pk")
    Snapshot.objects.filter(pk__in=free).update(due_at=timezone.now())
    transaction.on_commit(lambda: current_app.send_task("bedside.score"), robust=True)


@transaction.atomic
def trade_off_request(*, unit: Unit, version: ModelVersion, dataset: Dataset, actor: audit.Actor) -> None:
    lock_until_commit("trade-offs", unit.pk)
    if unit.trade_offs.filter(model=version, dataset=dataset, state__in=TradeOff.UNFINISHED).exists():
        return
    job = TradeOff.objects.create(
        unit=unit, model=version, dataset=dataset, requested_by=audit.name_of(actor)
    )
    audit.record(actor=actor, action="trade_off.requested", subjects=[unit.uuid])
    transaction.on_commit(lambda: current_app.send_task("warning.measure", args=[job.pk], queue="jobs"))
