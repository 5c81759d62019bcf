from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.accounts.paging import NewestFirst
from apps.bedside.access import record_viewing
from apps.bedside.pages.beds import UnitChoice
from apps.discharge.follow_up import sequels, tally_of
from apps.discharge.forms import ChecklistForm, DecisionForm
from apps.discharge.models import Decision, DecisionQuerySet, checklist_of
from apps.discharge.round import Round
from apps.discharge.services import checklist_save, decision_record
from apps.discharge.sheets import RELATED, full_sheet_of
from apps.patients.models import Stay
from ml.discharge.checklist import Checklist
from ml.errors import InputError

_PLACE = "round.page"
_NAMED = ("stay__admission__patient", "unit")


@allow(Role.PHYSICIAN)
def ward_round(request: SignedInRequest) -> HttpResponse:
    choice = UnitChoice.remembered(request)
    # A round comes back to the same page after every patient. Choosing a unit starts at its first.
    place = request.session.get(_PLACE, 1)
    found = Round(choice, request.GET.get("page", None if "unit" in request.GET else place))
    if not request.htmx and found.page.number != place:
        request.session[_PLACE] = found.page.number
    record_viewing(request, "stay.listed", [row.stay for row in found.rows])
    template = "discharge/round_rows.html" if request.htmx else "discharge/round.html"
    return render(request, template, {"round": found, "choice": choice})


@allow(Role.PHYSICIAN)
def review(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    stay = get_object_or_404(Stay.objects.visible_to(request.user).select_related(*RELATED), uuid=uuid)
    form = DecisionForm(request.POST if request.method == "POST" else None, stay=stay)
    if form.is_valid():
        try:
            return _after(request, decision_record(stay=stay, actor=request.user, **form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
            stay = Stay.objects.select_related(*RELATED).get(pk=stay.pk)
    record_viewing(request, "stay.reviewed", [stay])
    sheet = full_sheet_of(stay, timezone.now())
    context = {
        "stay": stay,
        "sheet": sheet,
        "signed": form.sign(sheet),
        "form": form,
        "decisions": stay.decisions.defer("shown").order_by("-pk"),
    }
    return render(request, "discharge/review.html", context, status=409 if form.errors else 200)


@allow(Role.PHYSICIAN)
def decision(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found = get_object_or_404(_decisions(request).select_related(*_NAMED), uuid=uuid)
    record_viewing(request, "decision.viewed", [found.stay])
    later = found.stay.decisions.filter(pk__gt=found.pk).defer("shown").order_by("pk").last()
    context = {"decision": found, "stay": found.stay, "sheet": found.shown, "later": later}
    return render(request, "discharge/decision.html", context)


@allow(Role.PHYSICIAN)
def decisions(request: SignedInRequest) -> HttpResponse:
    choice = UnitChoice.remembered(request)
    units = [choice.unit] if choice.unit else choice.units
    # Keys first, or the database would unpack what was shown for every decision that it sorts.
    page = NewestFirst(request, _decisions(request).filter(unit__in=units).only("pk"), size=30)
    made = Decision.objects.filter(pk__in=[one.pk for one in page]).select_related(*_NAMED)
    made = made.in_brief().order_by("-pk")
    followed = sequels({one.stay_id for one in made}, timezone.now())
    record_viewing(request, "stay.listed", [one.stay for one in made])
    rows = [(one, followed[one.stay_id]) for one in made]
    context = {"choice": choice, "page": page, "rows": rows, "tally": tally_of(units)}
    return render(request, "discharge/decisions.html", context)


@allow(Role.PHYSICIAN)
def checklist(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    unit = get_object_or_404(request.user.units.select_related("checklist"), uuid=uuid)
    form = ChecklistForm(request.POST if request.method == "POST" else None, checklist=checklist_of(unit))
    if "restore" in request.POST or form.is_valid():
        chosen = Checklist() if "restore" in request.POST else form.checklist()
        checklist_save(unit=unit, checklist=chosen, actor=request.user)
        messages.success(request, f"The checklist of {unit.name} is saved.")
        return redirect("discharge:round")
    context = {"form": form, "unit": unit, "units": request.user.units.all()}
    return render(request, "discharge/checklist.html", context)


def _decisions(request: SignedInRequest) -> DecisionQuerySet:
    return Decision.objects.filter(stay__in=Stay.objects.visible_to(request.user))


def _after(request: SignedInRequest, made: Decision) -> HttpResponse:
    if made.choice == Decision.Choice.DISCHARGE:
        return redirect(made)
    return redirect(f"{reverse('discharge:round')}#row-{made.stay.uuid}")
