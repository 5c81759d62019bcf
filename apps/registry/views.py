"""Models and their reports describe groups, never one patient, so every role may read them."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.patients.models import Dataset
from apps.registry.forms import StudyForm, TrainingForm
from apps.registry.models import ModelContents, ModelVersion, TrainingRun
from apps.registry.report.page import figures
from apps.registry.runs import run_request
from apps.registry.services import model_activate, model_retire
from ml.errors import InputError
from ml.learners.method import Settings
from ml.outcomes.registry import SEPSIS_DEATH

_RUNS_SHOWN = 10


@allow(*Role)
def models(request: SignedInRequest) -> HttpResponse:
    # The states happen to sort as they matter: active, candidate, retired.
    versions = ModelVersion.objects.select_related("dataset").order_by(
        "state", "outcome", "is_table", "-created_at"
    )
    runs = TrainingRun.objects.select_related("dataset")[:_RUNS_SHOWN] if _may_train(request) else []
    context = {
        "versions": versions,
        "runs": [run for run in runs if run.state != TrainingRun.State.FINISHED],
        "is_training": any(run.is_unfinished for run in runs),
        "may_train": _may_train(request),
    }
    return render(request, "registry/models.html", context)


@allow(*Role)
def model(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version = get_object_or_404(ModelVersion.objects.select_related("dataset"), uuid=uuid)
    report = _report_of(uuid)
    rivals = ModelVersion.objects.active().filter(outcome=version.outcome, is_table=version.is_table)
    context = {
        "version": version,
        "card": version.card,
        "report": report,
        "figures": figures(report) if report else {},
        "on_the_ward": rivals.first(),
        "may_approve": request.user.role == Role.PHYSICIAN,
    }
    return render(request, "registry/model.html", context)


@allow(*Role)
def report_file(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="report-{uuid}.json"'}
    return JsonResponse(_report_of(uuid), headers=headers)


@allow(Role.PHYSICIAN)
@require_POST
def activate(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    return _change_state(request, uuid, model_activate, "is now used on the ward")


@allow(Role.PHYSICIAN)
@require_POST
def retire(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    return _change_state(request, uuid, model_retire, "is no longer used on the ward")


@allow(Role.DATA_STAFF)
def train(request: SignedInRequest) -> HttpResponse:
    form = TrainingForm(request.POST or None, initial={"dataset": request.GET.get("dataset")})
    if form.is_valid():
        chosen = form.cleaned_data
        settings = Settings(chosen["method"], short_stays=chosen["short_stays"])
        return _start(request, chosen["name"], chosen["outcome"], chosen["dataset"], settings)
    return _forms(request, form, StudyForm(initial=form.initial))


@allow(Role.DATA_STAFF)
@require_POST
def study(request: SignedInRequest) -> HttpResponse:
    form = StudyForm(request.POST)
    if form.is_valid():
        return _start(request, "", SEPSIS_DEATH, form.cleaned_data["dataset"], Settings())
    return _forms(request, TrainingForm(), form)


@allow(Role.DATA_STAFF)
def run(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found = get_object_or_404(TrainingRun.objects.select_related("dataset", "version"), uuid=uuid)
    if found.version and request.htmx:
        return HttpResponseClientRedirect(found.version.get_absolute_url())
    return render(request, "registry/run.html", {"run": found})


def _may_train(request: SignedInRequest) -> bool:
    return request.user.role == Role.DATA_STAFF


def _report_of(uuid: UUID) -> dict:
    return get_object_or_404(ModelContents.objects.only("report"), version__uuid=uuid).report


def _forms(request: SignedInRequest, form: TrainingForm, study_form: StudyForm) -> HttpResponse:
    context = {"form": form, "study_form": study_form, "has_datasets": Dataset.objects.exists()}
    return render(request, "registry/train.html", context)


def _start(
    request: SignedInRequest, name: str, outcome: str, dataset: Dataset, settings: Settings
) -> HttpResponse:
    return redirect(
        run_request(
            name=name or outcome, outcome=outcome, dataset=dataset, settings=settings, actor=request.user
        )
    )


def _change_state(
    request: SignedInRequest, uuid: UUID, change: Callable[..., None], done: str
) -> HttpResponse:
    version = get_object_or_404(ModelVersion, uuid=uuid)
    try:
        change(version=version, actor=request.user)
        messages.success(request, f"{version} {done}.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect(version)
