from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role, Unit
from apps.bedside.access import record_viewing
from apps.bedside.pages.beds import UnitChoice
from apps.patients.models import Dataset
from apps.registry.models import ModelVersion
from apps.warning.answers import alert_answer
from apps.warning.budgets import budget_set, trade_off_request
from apps.warning.forms import AnswerForm, BudgetForm, MeasureForm
from apps.warning.models import Alert
from apps.warning.pages.inbox import Inbox
from apps.warning.pages.trade_off import TradeOffPage
from ml.errors import InputError
from ml.outcomes.registry import SEPSIS_ONSET


@allow(Role.PHYSICIAN)
def inbox(request: SignedInRequest) -> HttpResponse:
    # Not the unit remembered from the round: no alert may go unseen because of a choice made elsewhere.
    choice = UnitChoice.of(request.user, request.GET.get("unit"))
    found = Inbox(choice, request.GET)
    record_viewing(request, "stay.listed", found.stays)
    template = "warning/alerts.html" if request.htmx else "warning/inbox.html"
    return render(request, template, {"inbox": found, "choice": choice})


@allow(Role.PHYSICIAN)
@require_POST
def answer(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    alert = get_object_or_404(Alert.objects.visible_to(request.user), uuid=uuid)
    form = AnswerForm(request.POST)
    form.full_clean()
    try:
        alert_answer(alert=alert, answer=form.answer, actor=request.user, **form.cleaned_data)
    except InputError as error:
        messages.error(request, str(error))
    back = request.POST.get("back")
    if back == "patient":
        return redirect("bedside:patient", alert.stay.uuid)
    return redirect(
        reverse("warning:inbox", query={"unit": str(alert.stay.unit.uuid)} if back == "unit" else None)
    )


@allow(Role.PHYSICIAN)
def budget(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    unit, version = _unit_and_model(request, uuid)
    if request.method != "POST":
        return render(request, "warning/budget.html", {"page": TradeOffPage(unit, version)})
    form = BudgetForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(form.errors["episodes"][0])
        budget_set(unit=unit, version=version, episodes=form.cleaned_data["episodes"], actor=request.user)
        messages.success(request, f"The alert budget of {unit} is changed, and applies from now.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("warning:budget", uuid)


@allow(Role.PHYSICIAN)
@require_POST
def measure(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    unit, version = _unit_and_model(request, uuid)
    form = MeasureForm(request.POST)
    if not form.is_valid():
        raise Http404
    dataset = get_object_or_404(
        Dataset, pk__in=unit.stays.values("dataset"), uuid=form.cleaned_data["dataset"]
    )
    trade_off_request(unit=unit, version=version, dataset=dataset, actor=request.user)
    return redirect("warning:budget", uuid)


def _unit_and_model(request: SignedInRequest, uuid: UUID) -> tuple[Unit, ModelVersion]:
    unit = get_object_or_404(request.user.units, uuid=uuid)
    return unit, get_object_or_404(ModelVersion.objects.seen_in(unit), outcome=SEPSIS_ONSET)
