"""The physician's forms."""

from uuid import UUID

import polars as pl
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.accounts.submitting import Saved, submitted
from apps.bedside.access import record_viewing
from apps.feed import charting
from apps.feed.batches import Row
from apps.feed.forms.stays import AdmitForm, DetailsForm, DischargeForm, OutcomeForm, TransferForm
from apps.feed.forms.values import CorrectionForm, HistoryForm, ValueForm
from apps.patients.models import Stay
from ml.clinical.catalogue import VARIABLES, variable

RECENT = 25

_FIRST_VARIABLE = VARIABLES["heart_rate"]
# What a correction names its value by.
_KEY = pl.format("{} {}", pl.col("time").dt.epoch("us"), pl.col("variable").cast(pl.String))


def _stay(request: SignedInRequest, uuid: UUID) -> Stay:
    stays = Stay.objects.visible_to(request.user).select_related("unit", "admission__patient")
    stay = get_object_or_404(stays, uuid=uuid)
    record_viewing(request, "stay.form_opened", [stay])
    return stay


def _done(request: SignedInRequest, message: str, stay: Stay, route: str = "bedside:patient") -> HttpResponse:
    messages.success(request, message)
    still_ours = Stay.objects.visible_to(request.user).filter(pk=stay.pk).exists()
    return redirect(route, stay.uuid) if still_ours else redirect("bedside:board")


def _stated(request: SignedInRequest, stay: Stay, form: forms.Form) -> Saved | None:
    return submitted(
        form, lambda: charting.stay_state(user=request.user, stay_id=stay.source_id, facts=form.cleaned_data)
    )


@allow(Role.PHYSICIAN)
def admit(request: SignedInRequest) -> HttpResponse:
    form = AdmitForm(request.POST or None, user=request.user)

    def save() -> Stay:
        facts = form.cleaned_data | {"placed_at": form.cleaned_data["admitted_at"]}
        charting.stay_state(user=request.user, stay_id=facts["stay_id"], facts=facts)
        return Stay.objects.on_ward().get(source_id=facts["stay_id"])

    if saved := submitted(form, save):
        return _done(request, f"{saved.result.display_name} is admitted.", saved.result)
    return render(request, "feed/admit.html", {"form": form})


@allow(Role.PHYSICIAN)
def discharge(request: SignedInRequest, stay: UUID) -> HttpResponse:
    found = _stay(request, stay)
    action = request.POST.get("action")
    if found.has_left:
        return _after_discharge(request, found, action)

    transfer = TransferForm(request.POST if action == "transfer" else None, stay=found)
    leave = DischargeForm(request.POST if action == "discharge" else None, stay=found)
    if _stated(request, found, transfer):
        place = transfer.cleaned_data
        return _done(request, f"{found.display_name} is now in {place['unit']}, bed {place['bed']}.", found)
    if _stated(request, found, leave):
        return _done(request, f"{found.display_name} has left the ICU.", found, "feed:discharge")
    return render(request, "feed/discharge.html", {"stay": found, "transfer": transfer, "leave": leave})


def _after_discharge(request: SignedInRequest, stay: Stay, action: str | None) -> HttpResponse:
    can_undo = charting.discharge_by_form(stay) is not None
    if action == "undo" and can_undo:
        charting.discharge_undo(user=request.user, stay=stay)
        return _done(request, f"{stay.display_name} is back on the ward board.", stay)
    form = OutcomeForm(request.POST if action == "outcome" else None, stay=stay)
    if _stated(request, stay, form):
        return _done(request, "The outcome is saved.", stay, "feed:discharge")
    return render(request, "feed/left.html", {"stay": stay, "form": form, "can_undo": can_undo})


@allow(Role.PHYSICIAN)
def enter(request: SignedInRequest, stay: UUID) -> HttpResponse:
    """Everything is posted, even a change of variable, so that nothing clinical shows in an address."""
    found = _stay(request, stay)
    entry = VARIABLES.get(request.POST.get("variable", ""), _FIRST_VARIABLE)
    action = request.POST.get("action")
    values = charting.values_of(found).filter(
        ~pl.col("variable").is_in(charting.HISTORY) | (pl.col("time") > found.admitted_at)
    )
    if action in ("edit", "correct", "retract"):
        return _correct(request, found, values, action)

    form = ValueForm(request.POST if action == "save" else None, entry=entry)
    if submitted(form, lambda: charting.values_record(user=request.user, stay=found, rows=[form.row()])):
        return _done(request, f"{entry.label} is saved.", found, "feed:enter")
    is_chosen = "variable" in request.POST
    recent = values.filter(variable=entry.name) if is_chosen else values
    context = {"stay": found, "form": form, "recent": _listed(recent), "only": entry if is_chosen else None}
    return render(request, "feed/enter.html", context)


def _listed(values: pl.DataFrame) -> list[Row]:
    rows = values.with_columns(key=_KEY).tail(RECENT).reverse().to_dicts()
    return [
        row | {"entry": (entry := variable(row["variable"])), "text": entry.format(row["value"])}
        for row in rows
    ]


def _correct(request: SignedInRequest, stay: Stay, values: pl.DataFrame, action: str) -> HttpResponse:
    stored = _listed(values.filter(_KEY.eq(pl.lit(request.POST.get("key", "")))))
    if not stored:
        messages.warning(request, "That value is no longer on record.")
        return redirect("feed:enter", stay.uuid)
    first = stored[0]
    form = CorrectionForm(
        request.POST if action == "correct" else None,
        entry=first["entry"],
        time=first["time"],
        available_at=first["available_at"],
    )
    if action == "retract":
        charting.values_record(user=request.user, stay=stay, rows=[form.place | {"retracted": True}])
        return _done(request, f"{form.entry.label} {first['text']} is retracted.", stay, "feed:enter")
    if submitted(form, lambda: charting.values_record(user=request.user, stay=stay, rows=[form.row()])):
        return _done(request, f"{form.entry.label} is corrected.", stay, "feed:enter")
    return render(request, "feed/correct.html", {"stay": stay, "form": form, "stored": stored})


@allow(Role.PHYSICIAN)
def history(request: SignedInRequest, stay: UUID) -> HttpResponse:
    found = _stay(request, stay)
    is_details = request.POST.get("action") == "details"
    details = DetailsForm(request.POST if is_details else None, stay=found)
    form = HistoryForm(None if is_details else request.POST or None, history=charting.history_of(found))
    if _stated(request, found, details):
        return _done(request, "The details are saved.", found, "feed:history")
    if submitted(
        form, lambda: charting.history_record(user=request.user, stay=found, answers=form.answers())
    ):
        return _done(request, "The history is saved.", found)
    return render(request, "feed/history.html", {"stay": found, "form": form, "details": details})
