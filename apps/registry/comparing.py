"""Carrying out a comparison. Only workers import this: it loads the models."""

from typing import Any

from django.db import transaction

from apps.patients.reading import dataset_parts
from apps.registry.models import Comparison, ModelContents, ModelVersion, RiskChange
from apps.registry.risk_changes import changes_in_beds
from apps.registry.runs import failures_recorded, run_start, unfinished
from apps.registry.services import load_model
from ml.localising.comparison import Entrant, compare
from ml.localising.recalibration import Recalibration
from ml.localising.ways import CANDIDATE, CURRENT, RECALIBRATED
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
        changes = list(changes_in_beds(comparison, models))
        with transaction.atomic():
            if unfinished(comparison).update(state=Comparison.State.FINISHED, result=found.result, **files):
                RiskChange.objects.bulk_create(changes)


def _entrant(version: ModelVersion) -> Entrant:
    trial = ModelContents.objects.values_list("trial_file", flat=True).get(version=version)
    return Entrant(load_model(version), RiskModel.from_bytes(bytes(trial)) if trial else None)


def _files(recalibration: Recalibration, original: ModelVersion, result: dict[str, Any]) -> dict[str, bytes]:
    figures = next(way["figures"] for way in result["ways"] if way["key"] == RECALIBRATED)
    performance = {name: figures[name]["value"] for name in ("auroc", "brier", "calibration_slope")}
    auprc = result["transfer"] and result["transfer"]["here"]["auprc"]
    recalibration.model.card.update(
        source=original.learned_from,
        lineage=[*original.card.get("lineage", ()), original.digest],
        performance=performance | {"stays": result["stays"], "events": result["events"], "auprc": auprc},
        too_small=result["too_small"],
    )
    return {
        "recalibrated_file": recalibration.model.to_bytes(),
        "recalibrated_trial_file": recalibration.trial.to_bytes(),
    }
