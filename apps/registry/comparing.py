"""Carrying out a comparison. Only workers import this: it loads the models."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from django.db import transaction
from django.utils import timezone

from apps.patients.models import Stay
from apps.patients.reading import dataset_parts, records_of
from apps.registry.models import Comparison, ModelContents, ModelVersion, RiskChange
from apps.registry.runs import failures_recorded, run_start, unfinished
from apps.registry.services import load_model
from ml.features.asof import AsOf
from ml.localising.comparison import CANDIDATE, CURRENT, RECALIBRATED, Entrant, compare
from ml.localising.recalibration import Recalibration
from ml.models.model import RiskModel


def comparison_carry_out(*, comparison: Comparison) -> None:
    if not run_start(run=comparison):
        return
    with failures_recorded(comparison):
        versions = {CURRENT: comparison.current} if comparison.current else {}
        if comparison.version != comparison.current:
            versions[CANDIDATE] = comparison.version
        entrants = {key: _entrant(version) for key, version in versions.items()}
        found = compare(entrants, dataset_parts(comparison.dataset))

        models, files = {key: entrant.model for key, entrant in entrants.items()}, {}
        if found.recalibration:
            models[RECALIBRATED] = found.recalibration.model
            files = _files(found.recalibration, versions[found.result["recalibrates"]], found.result)
        changes = _changes_in_beds(comparison, models)
        with transaction.atomic():
            if unfinished(comparison).update(state=Comparison.State.FINISHED, result=found.result, **files):
                RiskChange.objects.bulk_create(changes)


def _entrant(version: ModelVersion) -> Entrant:
    trial = ModelContents.objects.values_list("trial_file", flat=True).get(version=version)
    return Entrant(load_model(version), RiskModel.from_bytes(bytes(trial)) if trial else None)


def _files(recalibration: Recalibration, original: ModelVersion, result: dict[str, Any]) -> dict[str, bytes]:
    figures = next(way["figures"] for way in result["ways"] if way["key"] == RECALIBRATED)
    performance = {name: figures[name]["value"] for name in ("auroc", "brier", "calibration_slope")}
    recalibration.model.card.update(
        source=original.learned_from,
        lineage=[*original.card.get("lineage", ()), original.digest],
        performance=performance | {"stays": result["stays"], "events": result["events"], "auprc": None},
        too_small=result["too_small"],
    )
    return {
        "recalibrated_file": recalibration.model.to_bytes(),
        "recalibrated_trial_file": recalibration.trial.to_bytes(),
    }


def _changes_in_beds(comparison: Comparison, models: Mapping[str, RiskModel]) -> list[RiskChange]:
    beds = Stay.objects.occupying_beds()
    if CURRENT not in models or not (keys := dict(beds.values_list("source_id", "pk"))):
        return []
    records = records_of(beds.filter(pk__in=keys.values()))
    now = AsOf(records, records.stays.select("stay_id", moment=pl.lit(timezone.now())))
    concerned = records.stays.filter(models[CURRENT].target.concerns(now))["stay_id"]
    # An hourly model gives a row an hour, of which the dictionary keeps the last.
    risks = {key: dict(m.predict(records).select("stay_id", "risk").iter_rows()) for key, m in models.items()}
    return [
        RiskChange(comparison=comparison, way=way, stay_id=keys[stay], before=before, after=after)
        for way in models.keys() - {CURRENT}
        for stay in concerned
        if (before := risks[CURRENT].get(stay)) is not None and (after := risks[way].get(stay)) is not None
    ]
