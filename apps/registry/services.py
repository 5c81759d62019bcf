"""Storing models and choosing which of them the ward sees."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import Max

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.patients.models import Dataset
from apps.patients.sql import lock_until_commit
from apps.registry.models import ModelContents, ModelVersion
from ml.errors import InputError
from ml.models.model import RiskModel, read_document
from ml.models.starters import PREFIX, SUFFIX, starter_files

_INSTALLER = "icuweb"
_MAX_NAME = 100


@lru_cache(maxsize=32)
def load_model(version: ModelVersion) -> RiskModel:
    return RiskModel.from_bytes(
        bytes(ModelContents.objects.values_list("file", flat=True).get(version=version))
    )


def digest_of(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()


def check_model_name(name: str) -> None:
    if not name.strip() or len(name) > _MAX_NAME or not name.isprintable():
        raise InputError(f"A model's name must be 1 to {_MAX_NAME} characters of plain text.")
    if name.startswith(PREFIX):
        raise InputError(f"Names that begin with '{PREFIX}' are kept for the starter models.")


@transaction.atomic
def model_store(
    *,
    name: str,
    file: bytes,
    dataset: Dataset | None,
    actor: audit.Actor,
    report: dict[str, Any] | None = None,
    snapshot: dict[str, Any] | None = None,
    trial_file: bytes | None = None,
    recalibrates: ModelVersion | None = None,
) -> ModelVersion:
    """Add a candidate. `file` is `RiskModel.to_bytes()`."""
    lock_until_commit("models")
    document = read_document(file)
    latest = ModelVersion.objects.filter(name=name).aggregate(number=Max("number", default=0))
    version = ModelVersion.objects.create(
        name=name,
        number=latest["number"] + 1,
        outcome=document["outcome"],
        is_table=document["kind"] == "score-table",
        card=document["card"],
        digest=digest_of(file),
        dataset=dataset,
        recalibrates=recalibrates,
        created_by=audit.name_of(actor),
    )
    ModelContents.objects.create(
        version=version, file=file, trial_file=trial_file, report=report or {}, snapshot=snapshot or {}
    )
    audit.record(actor=actor, action="model.stored", subjects=[version.uuid], detail={"name": str(version)})
    return version


@transaction.atomic
def model_activate(*, version: ModelVersion, actor: audit.Actor, unit: Unit | None = None) -> None:
    """Show this model in a unit, or in all. People reach this only through `approval`, which is the gate."""
    check_fit_for_ward(version)
    lock_until_commit("models")
    displaced = ModelVersion.objects.active().like(version).filter(unit=unit).first()
    if displaced == version:
        return
    if displaced:
        _set_state(displaced, ModelVersion.State.RETIRED, actor)
    version.unit, version.replaced = unit, displaced
    _set_state(version, ModelVersion.State.ACTIVE, actor)


def check_fit_for_ward(version: ModelVersion) -> None:
    if version.is_synthetic and settings.WARD != Dataset.Kind.SYNTHETIC:
        raise InputError("A model trained on synthetic patients cannot be used for real ones.")


@transaction.atomic
def model_shadow(*, version: ModelVersion, actor: audit.Actor) -> None:
    check_fit_for_ward(version)
    if _as_it_stands(version).state == ModelVersion.State.ACTIVE:
        raise InputError(f"{version} is in use on the ward, so it cannot also run in shadow.")
    _set_state(version, ModelVersion.State.SHADOW, actor)
    transaction.on_commit(lambda: current_app.send_task("monitoring.models"))


@transaction.atomic
def model_roll_back(*, version: ModelVersion, actor: audit.Actor) -> None:
    """Bring back what was shown before this version. Predictions already made keep their version."""
    if _as_it_stands(version).state != ModelVersion.State.ACTIVE or not (version.replaced or version.unit):
        raise InputError(f"There is nothing to roll back: {version} is not in use in another's place.")
    unit, previous = version.unit, version.replaced
    _set_state(version, ModelVersion.State.RETIRED, actor)
    # Without a version of its own to return to, a unit falls back on the whole ward's.
    if previous and not (unit and previous.state == ModelVersion.State.ACTIVE):
        check_fit_for_ward(previous)
        previous.unit = unit
        _set_state(previous, ModelVersion.State.ACTIVE, actor)
    audit.record(actor=actor, action="model.rolled_back", subjects=[version.uuid])


@transaction.atomic
def model_retire(*, version: ModelVersion, actor: audit.Actor) -> None:
    """Stop showing this model. Its outcome's starter, if there is one, takes its place."""
    if version.is_starter and ModelVersion.objects.seen_in(None).contains(_as_it_stands(version)):
        raise InputError("A starter leaves the ward when a local model takes its place.")
    lock_until_commit("models")
    _set_state(version, ModelVersion.State.RETIRED, actor)
    starters_install()


@transaction.atomic
def starters_install() -> None:
    """Store the package's starters, and use each wherever no local model is active."""
    lock_until_commit("models")
    if settings.WARD != Dataset.Kind.SYNTHETIC:
        # The demo and a real ward can share a database.
        for trial in ModelVersion.objects.active().select_related("dataset"):
            if trial.is_synthetic:
                _set_state(trial, ModelVersion.State.RETIRED, _INSTALLER)
    for name, path in starter_files().items():
        file = path.read_bytes()
        version = ModelVersion.objects.filter(name=name, digest=digest_of(file)).first()
        version = version or model_store(
            name=name, file=file, dataset=None, actor=_INSTALLER, report=_report_beside(path)
        )
        in_use = ModelVersion.objects.seen_in(None).like(version).first()
        if in_use is None or (in_use.is_starter and in_use != version):
            model_activate(version=version, actor=_INSTALLER)


def _report_beside(starter: Path) -> dict[str, Any] | None:
    path = starter.with_name(starter.name.replace(SUFFIX, ".report.json"))
    return json.loads(path.read_bytes()) if path.exists() else None


def _as_it_stands(version: ModelVersion) -> ModelVersion:
    lock_until_commit("models")
    version.refresh_from_db()
    return version


def _set_state(version: ModelVersion, state: ModelVersion.State, actor: audit.Actor) -> None:
    version.state = state
    if state != ModelVersion.State.ACTIVE:
        version.unit = None
    version.save(update_fields=["state", "unit", "replaced"])
    detail = {"name": str(version)} | ({"unit": str(version.unit)} if version.unit else {})
    audit.record(actor=actor, action=f"model.{state}", subjects=[version.uuid], detail=detail)
    transaction.on_commit(lambda: current_app.send_task("bedside.score"), robust=True)
