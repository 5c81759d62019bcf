from dataclasses import replace
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.patients.models import Dataset
from apps.registry.forms import StudyForm, TrainingForm
from apps.registry.models import CohortCheck, TrainingRun
from apps.registry.runs import cohort_check_request, run_cancel, run_request, with_mapped_columns
from ml.learners.method import Settings
from ml.outcomes.registry import SEPSIS_DEATH


@allow(Role.DATA_STAFF)
def train(request: SignedInRequest) -> HttpResponse:
    form = TrainingForm(request.POST or None, initial={"dataset": request.GET.get("dataset")})
    if form.is_valid():
        chosen = form.cleaned_data
        settings = Settings(chosen["method"], short_stays=chosen["short_stays"], split=chosen["split"])
        settings = with_mapped_columns(settings, chosen["dataset"])
        start = cohort_check_request if "check" in request.POST else run_request
        name, outcome = chosen["name"] or chosen["outcome"], chosen["outcome"]
        return redirect(
            start(
                name=name, outcome=outcome, dataset=chosen["dataset"], settings=settings, actor=request.user
            )
        )
    return _forms(request, form, StudyForm(initial=form.initial))


@allow(Role.DATA_STAFF)
@require_POST
def study(request: SignedInRequest) -> HttpResponse:
    form = StudyForm(request.POST)
    if form.is_valid():
        dataset = form.cleaned_data["dataset"]
        return _start(request, SEPSIS_DEATH, SEPSIS_DEATH, dataset, with_mapped_columns(Settings(), dataset))
    return _forms(request, TrainingForm(), form)


@allow(Role.DATA_STAFF)
def cohort(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    check = get_object_or_404(CohortCheck.objects.select_related("dataset"), uuid=uuid)
    if request.method == "POST":
        ticked = request.POST.getlist("confirmed")
        confirmed = [c["name"] for c in check.result.get("columns", ()) if c["name"] in ticked]
        settings = replace(Settings(**check.settings), confirmed=confirmed)
        return _start(request, check.name, check.outcome, check.dataset, settings)
    return render(request, "registry/cohort.html", {"run": check, "found": check.result})


@allow(Role.DATA_STAFF)
def run(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found = get_object_or_404(TrainingRun.objects.select_related("dataset", "version"), uuid=uuid)
    if found.version and request.htmx:
        return HttpResponseClientRedirect(found.version.get_absolute_url())
    return render(request, "registry/run.html", {"run": found})


@allow(Role.DATA_STAFF)
@require_POST
def cancel(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found = get_object_or_404(TrainingRun, uuid=uuid)
    run_cancel(run=found, actor=request.user)
    return redirect(found)


def _forms(request: SignedInRequest, form: TrainingForm, study_form: StudyForm) -> HttpResponse:
    context = {"form": form, "study_form": study_form, "has_datasets": Dataset.objects.exists()}
    return render(request, "registry/train.html", context)


def _start(
    request: SignedInRequest, name: str, outcome: str, dataset: Dataset, settings: Settings
) -> HttpResponse:
    return redirect(
        run_request(name=name, outcome=outcome, dataset=dataset, settings=settings, actor=request.user)
    )
