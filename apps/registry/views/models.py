"""Models and their reports describe groups, never one patient, so every role may read them."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import F, Q
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.registry.forms import ComparisonForm
from apps.registry.models import Comparison, ModelContents, ModelVersion, Proposal, TrainingRun
from apps.registry.report.page import figures
from apps.registry.services import model_retire, model_roll_back, model_shadow
from apps.registry.views.acting import reported
from ml.learners.method import SPLITS

_RUNS_SHOWN = 10
_ORDER = ("active", "shadow", "candidate", "retired")
_FILES = ("comparison__recalibrated_file", "comparison__recalibrated_trial_file")


@allow(*Role)
def models(request: SignedInRequest) -> HttpResponse:
    versions = ModelVersion.objects.select_related("dataset", "unit__hospital")
    versions = versions.order_by("outcome", "is_table", "-created_at")
    may_train = request.user.role == Role.DATA_STAFF
    runs = TrainingRun.objects.select_related("dataset")[:_RUNS_SHOWN] if may_train else []
    proposals = Proposal.objects.open().select_related("version", "comparison", "unit__hospital")
    context = {
        "versions": sorted(versions, key=lambda version: _ORDER.index(version.state)),
        "proposals": proposals.defer(*_FILES),
        "runs": [run for run in runs if run.state != TrainingRun.State.FINISHED],
        "is_training": any(run.is_unfinished for run in runs),
        "may_train": may_train,
    }
    return render(request, "registry/models.html", context)


@allow(*Role)
def model(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    context = _described(uuid)
    version, report = context["version"], context["report"]
    context |= {
        "figures": figures(report) if report else {},
        "is_comparing": any(comparison.is_unfinished for comparison in context["comparisons"]),
        "may_approve": _may_change(request, version),
        "may_train": request.user.role == Role.DATA_STAFF,
        "form": ComparisonForm(initial={"dataset": version.dataset}),
    }
    return render(request, "registry/model.html", context)


@allow(*Role)
def card(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    context = _described(uuid)
    version = context["version"]
    # The rest of a snapshot lists every stay.
    deliveries = {name: F(f"snapshot__{name}") for name in ("file_deliveries", "last_delivery")}
    approvals = version.proposals.filter(decision=Proposal.Decision.APPROVED)
    context |= {
        "snapshot": ModelContents.objects.values(**deliveries).get(version=version),
        "approvals": approvals.select_related("comparison__dataset", "unit__hospital").defer(*_FILES),
    }
    return render(request, "registry/tripod.html", context)


@allow(*Role)
def report_file(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="report-{uuid}.json"'}
    return JsonResponse(_report_of(uuid), headers=headers)


@allow(Role.PHYSICIAN, Role.DATA_STAFF)
@require_POST
def shadow(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version = get_object_or_404(ModelVersion, uuid=uuid)
    with reported(request, f"{version} now runs in shadow. Its results will be under Monitoring."):
        model_shadow(version=version, actor=request.user)
    return redirect(version)


@allow(Role.PHYSICIAN)
@require_POST
def retire(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version = _to_change(request, uuid)
    with reported(request, f"{version} is retired."):
        model_retire(version=version, actor=request.user)
    return redirect(version)


@allow(Role.PHYSICIAN)
@require_POST
def roll_back(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version = _to_change(request, uuid)
    with reported(request, f"{version} is rolled back, and the ward is being rescored."):
        model_roll_back(version=version, actor=request.user)
    return redirect(version)


def _described(uuid: UUID) -> dict:
    version = get_object_or_404(
        ModelVersion.objects.select_related("dataset", "replaced", "unit__hospital"), uuid=uuid
    )
    comparisons = Comparison.objects.without_files().filter(
        Q(version=version) | Q(recalibrated=version) | Q(pk__in=version.proposals.values("comparison"))
    )
    return {
        "version": version,
        "card": version.card,
        "report": _report_of(uuid),
        "split": SPLITS.get(version.card.get("settings", {}).get("split", "patient")),
        "comparisons": comparisons.select_related("dataset", "current").defer("current__card"),
    }


def _may_change(request: SignedInRequest, version: ModelVersion) -> bool:
    user = request.user
    return user.role == Role.PHYSICIAN and (version.unit is None or user.units.contains(version.unit))


def _to_change(request: SignedInRequest, uuid: UUID) -> ModelVersion:
    version = get_object_or_404(ModelVersion, uuid=uuid)
    if not _may_change(request, version):
        raise PermissionDenied
    return version


def _report_of(uuid: UUID) -> dict:
    return get_object_or_404(ModelContents.objects.only("report"), version__uuid=uuid).report
