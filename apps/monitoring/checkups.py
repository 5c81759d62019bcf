"""Scoring the ward's recent stays with every active and shadow model. Only figures about groups are kept."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from apps.monitoring.findings import findings_update
from apps.monitoring.history import histories_of
from apps.monitoring.models import Checkup, Finding
from apps.patients.models import Stay
from apps.patients.reading import parts_of, records_of
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from ml.errors import InputError
from ml.localising.cases import gather_cases
from ml.localising.checkup import checkup, head_to_head, time_to_know
from ml.localising.drift import Profiler
from ml.outcomes.outcome import Outcome

_STAYS_FOR_DRIFT = 500
_STAYS_FOR_PERFORMANCE = 3000
_INPUTS_NAMED = 4


def checkups_update(*, versions: list[ModelVersion]) -> None:
    by_cohort: dict[tuple[Outcome, int | None], list[ModelVersion]] = defaultdict(list)
    for version in versions:
        by_cohort[load_model(version).target, version.unit_id].append(version)
    profilers = {unit: _latest_first_days(unit) for unit in {version.unit_id for version in versions}}
    for (outcome, unit), alike in by_cohort.items():
        latest = _latest(unit, _STAYS_FOR_PERFORMANCE, time_to_know(outcome))
        for version, result in zip(alike, _performance(alike, latest), strict=True):
            result["drift"] = profilers[unit].drift_from(version.card)
            Checkup.objects.update_or_create(
                version=version, ward=settings.WARD, day=timezone.localdate(), defaults={"result": result}
            )


def model_findings_update() -> None:
    """A shadow model's troubles are for whoever looks at it; they raise nothing."""
    faults, drifts = {}, {}
    for found in Checkup.objects.latest_of(ModelVersion.objects.active()).select_related("version"):
        if said := found.result.get("faults"):
            faults[str(found.version_id)] = f"{found.version}: {' '.join(said)}"
        if drifted := found.drifted:
            named, more = ", ".join(drifted[:_INPUTS_NAMED]), len(drifted[_INPUTS_NAMED:])
            named += f" and {more} more" if more else ""
            drifts[str(found.version_id)] = f"Unlike the patients that {found.version} learned from: {named}."
    findings_update(kind=Finding.Kind.PERFORMANCE, found=faults)
    findings_update(kind=Finding.Kind.DRIFT, found=drifts)


def _performance(versions: list[ModelVersion], latest: QuerySet[Stay]) -> list[dict[str, Any]]:
    rivals = {
        version: rival
        for version in versions
        if version.state == ModelVersion.State.SHADOW
        and (rival := ModelVersion.objects.seen_in(None).like(version).first())
    }
    patients = dict(latest.values_list("source_id", "admission__patient"))
    # A patient's other stays tell of readmission, and of whether a model has seen them.
    stays = Stay.objects.filter(admission__patient__in=set(patients.values()))
    try:
        cases = gather_cases([load_model(version) for version in versions], parts_of(stays))
    except InputError:
        # No stay has an outcome yet.
        return [{} for _ in versions]
    among = cases.cohort.stays["stay_id"].is_in(list(patients)).to_numpy()
    results = {version: checkup(load_model(version), cases, among) for version in versions}
    for version, rival in rivals.items():
        found = head_to_head(load_model(version), load_model(rival), cases, among, histories_of(stays))
        results[version]["head_to_head"] = found | {"current": str(rival)}
    return list(results.values())


def _latest_first_days(unit: int | None) -> Profiler:
    latest = _latest(unit, _STAYS_FOR_DRIFT, timedelta(hours=24))
    profiler = Profiler()
    profiler.add(records_of(Stay.objects.filter(pk__in=latest.values("pk"))))
    return profiler


def _latest(unit: int | None, count: int, at_least_ago: timedelta) -> QuerySet[Stay]:
    stays = Stay.objects.on_ward().filter(admitted_at__lt=timezone.now() - at_least_ago)
    return (stays.filter(unit=unit) if unit else stays).order_by("-admitted_at", "pk")[:count]
