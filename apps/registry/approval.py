"""The way to the ward: a comparison, a proposal by data staff, and a physician's decision."""

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.patients.models import Dataset
from apps.patients.sql import lock_until_commit
from apps.registry.models import Comparison, ModelVersion, Proposal
from apps.registry.services import check_fit_for_ward, model_activate, model_store
from ml.errors import InputError
from ml.models.starters import PREFIX

_SUFFIX = " (recalibrated)"


@transaction.atomic
def comparison_request(
    *, version: ModelVersion, dataset: Dataset, actor: audit.Actor, unit: Unit | None = None
) -> Comparison:
    """Queue a comparison with the model that `unit` sees, unless the very same one is under way."""
    lock_until_commit("comparisons")
    current = ModelVersion.objects.seen_in(unit).like(version).first()
    request = {"version": version, "current": current, "dataset": dataset}
    if under_way := Comparison.objects.filter(state__in=Comparison.UNFINISHED, **request).first():
        return under_way
    comparison = Comparison.objects.create(**request, requested_by=audit.name_of(actor))
    audit.record(actor=actor, action="comparison.requested", subjects=[comparison.uuid])
    transaction.on_commit(lambda: current_app.send_task("registry.compare", args=[comparison.pk]))
    return comparison


@transaction.atomic
def proposal_make(*, comparison: Comparison, way: str, unit: Unit | None, actor: audit.Actor) -> Proposal:
    lock_until_commit("models")
    comparison.refresh_from_db()
    if way not in comparison.ways:
        raise InputError("This comparison has no such model to propose.")
    version = comparison.version_of(way) or _store_recalibrated(comparison, actor)
    _check(comparison, way, version, unit)
    rivals = Proposal.objects.open().filter(unit=unit, version__in=ModelVersion.objects.like(version))
    _decide(rivals, Proposal.Decision.SUPERSEDED, actor)
    proposal = Proposal.objects.create(
        comparison=comparison, way=way, version=version, unit=unit, proposed_by=audit.name_of(actor)
    )
    audit.record(actor=actor, action="model.proposed", subjects=[version.uuid], detail={"name": str(version)})
    return proposal


@transaction.atomic
def proposal_approve(*, proposal: Proposal, actor: audit.Actor) -> None:
    _close(proposal, Proposal.Decision.APPROVED, actor)
    comparison, version = proposal.comparison, ModelVersion.objects.get(pk=proposal.version_id)
    _check(comparison, proposal.way, version, proposal.unit)
    if not comparison.result["too_small"] and not comparison.dataset.is_demo:
        version.validated_on = comparison.dataset.name
        version.save(update_fields=["validated_on"])
    model_activate(version=version, actor=actor, unit=proposal.unit)


@transaction.atomic
def proposal_decline(*, proposal: Proposal, actor: audit.Actor) -> None:
    _close(proposal, Proposal.Decision.DECLINED, actor)


def _check(comparison: Comparison, way: str, version: ModelVersion, unit: Unit | None) -> None:
    """The gate. It is passed twice, because the ward can change between proposal and approval."""
    check_fit_for_ward(version)
    if comparison.dataset.is_synthetic and settings.WARD != Dataset.Kind.SYNTHETIC:
        raise InputError("A comparison on synthetic patients says nothing about real ones.")
    barriers = comparison.ways[way]["barriers"] or _barriers_elsewhere(comparison, version)
    if barriers := barriers or _barriers_in_shadow(comparison, version):
        raise InputError(f"{version} cannot be used on the ward. {' '.join(barriers)}")
    if ModelVersion.objects.seen_in(unit).like(version).first() != comparison.current:
        raise InputError("The model in use there is not the one in this comparison; compare again.")
    if version.state == ModelVersion.State.ACTIVE and unit and unit != version.unit:
        place = version.unit or "every unit"
        raise InputError(f"{version} already serves {place}; a version serves one unit or all of them.")


def _barriers_elsewhere(comparison: Comparison, version: ModelVersion) -> list[str]:
    """Too few patients can show no fault, so they cannot clear a model that more patients have barred."""
    if not comparison.result["too_small"]:
        return []
    others = Comparison.objects.without_files().filter(version__outcome=version.outcome)
    for other in others.filter(result__events__gt=comparison.result["events"]):
        for key, way in other.ways.items():
            if way["barriers"] and other.version_of(key) == version:
                return [f"On “{other.dataset}”:", *way["barriers"]]
    return []


def _barriers_in_shadow(comparison: Comparison, version: ModelVersion) -> list[str]:
    """No comparison on past patients clears a model that has failed on the ward's own."""
    checkups = version.checkups.filter(ward=settings.WARD).order_by("-day")
    found = checkups.values_list("result__head_to_head", flat=True).first() or {}
    if found.get("current") != str(comparison.current):
        return []
    said = [text for way in found.get("ways", ()) if way["key"] == "candidate" for text in way["barriers"]]
    return ["In shadow:", *said] if said else []


def _store_recalibrated(comparison: Comparison, actor: audit.Actor) -> ModelVersion:
    original = comparison.version_of(comparison.result["recalibrates"])
    file, trial_file = (
        bytes(f) for f in (comparison.recalibrated_file, comparison.recalibrated_trial_file) if f
    )
    assert original
    comparison.recalibrated = model_store(
        name=original.name.removeprefix(PREFIX).removesuffix(_SUFFIX)[:80] + _SUFFIX,
        file=file,
        trial_file=trial_file,
        # No recalibration makes a synthetic model real.
        dataset=original.dataset if original.is_synthetic else comparison.dataset,
        recalibrates=original,
        actor=actor,
    )
    comparison.save(update_fields=["recalibrated"])
    return comparison.recalibrated


def _close(proposal: Proposal, decision: Proposal.Decision, actor: audit.Actor) -> None:
    lock_until_commit("models")
    if not _decide(Proposal.objects.open().filter(pk=proposal.pk), decision, actor):
        raise InputError("This proposal has already been decided or replaced.")
    detail = {"name": str(proposal.version), "comparison": str(proposal.comparison.uuid)}
    audit.record(actor=actor, action=f"model.{decision}", subjects=[proposal.version.uuid], detail=detail)


def _decide(proposals: QuerySet[Proposal], decision: Proposal.Decision, actor: audit.Actor) -> int:
    return proposals.update(decision=decision, decided_at=timezone.now(), decided_by=audit.name_of(actor))
