"""Scoring the ward's recent stays with every active and shadow model. Only figures about groups are kept."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from django.conf import settings
from django.utils import timezone

from apps.monitoring.findings import findings_update
from apps.monitoring.models import Checkup, Finding
from apps.patients.models import Dataset, Stay
from apps.patients.reading import dataset_parts, records_of
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from ml.errors import InputError
from ml.localising.cases import gather_cases
from ml.localising.checkup import checkup
from ml.localising.drift import Profiler
from ml.outcomes.outcome import Outcome

_STAYS_FOR_DRIFT = 500


def checkups_update(*, versions: list[ModelVersion]) -> None:
    by_cohort: dict[Outcome, list[ModelVersion]] = defaultdict(list)
    for version in versions:
        by_cohort[load_model(version).target].append(version)
    profilers = {unit: _latest_first_days(unit) for unit in {version.unit_id for version in versions}}
    for alike in by_cohort.values():
        for version, result in zip(alike, _performance(alike), strict=True):
            result["drift"] = profilers[version.unit_id].drift_from(version.card)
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
            drifts[str(found.version_id)] = (
                f"Unlike the patients that {found.version} learned from: {', '.join(drifted)}."
            )
    findings_update(kind=Finding.Kind.PERFORMANCE, found=faults)
    findings_update(kind=Finding.Kind.DRIFT, found=drifts)


def _performance(versions: list[ModelVersion]) -> list[dict[str, Any]]:
    try:
        cases = gather_cases(list(map(load_model, versions)), dataset_parts(Dataset.objects.ward()))
    except InputError:
        # No stay has an outcome yet.
        return [{} for _ in versions]

    def served(version: ModelVersion) -> np.ndarray:
        if version.unit is None:
            return np.ones(len(cases.cohort), bool)
        there = (pl.col("hospital") == version.unit.hospital.name) & (pl.col("unit") == version.unit.name)
        return cases.cohort.stays.select(there).to_series().to_numpy()

    return [checkup(load_model(version), cases, served(version)) for version in versions]


def _latest_first_days(unit: int | None) -> Profiler:
    stays = Stay.objects.on_ward().filter(admitted_at__lt=timezone.now() - timedelta(hours=24))
    latest = (stays.filter(unit=unit) if unit else stays).order_by("-admitted_at")[:_STAYS_FOR_DRIFT]
    profiler = Profiler()
    profiler.add(records_of(Stay.objects.filter(pk__in=latest.values("pk"))))
    return profiler
