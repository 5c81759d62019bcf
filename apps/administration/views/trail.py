from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.administration.forms.trail import FilterForm, SearchForm
from apps.administration.trail import export, reading
from ml.errors import InputError

PAGE_SIZE = 100


@allow(Role.ADMINISTRATOR)
def trail(request: SignedInRequest) -> HttpResponse:
    actions = reading.actions_on_record()
    if request.method == "POST":
        return _search(request, SearchForm(request.POST, actions=actions))
    form, reach = FilterForm(request.GET, actions=actions), reading.Reach(request.user)
    matching = reach.matching(form)
    before, is_of_patient = form.cleaned_data.get("before"), bool(form.cleaned_data.get("patient"))
    events = reach.newest(reading.older_than(matching, before) if before else matching, PAGE_SIZE + 1)
    context = {
        "form": form,
        "number": SearchForm(None, actions=())["number"],
        "events": events[:PAGE_SIZE],
        "older_than": events[PAGE_SIZE - 1].pk if events[PAGE_SIZE:] else None,
        "is_of_patient": is_of_patient,
        "readers": reading.readers(matching) if is_of_patient else None,
    }
    return render(request, "administration/trail.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def download(request: SignedInRequest) -> HttpResponseBase:
    form = FilterForm(request.GET, actions=reading.actions_on_record())
    events = reading.Reach(request.user).matching(form)
    try:
        export.check_size(events)
    except InputError as error:
        messages.error(request, str(error))
        return _showing(form.cleaned_data)
    audit.record(actor=request.user, action="audit.exported", detail=_filters(form.cleaned_data))
    headers = {"Content-Disposition": 'attachment; filename="audit-trail.csv"'}
    return StreamingHttpResponse(
        export.as_csv(events), content_type="text/csv; charset=utf-8", headers=headers
    )


def _search(request: SignedInRequest, form: SearchForm) -> HttpResponse:
    if form.is_valid() and (number := form.cleaned_data["number"]):
        form.cleaned_data["patient"] = found = reading.patients_numbered(request.user, number)
        audit.record(actor=request.user, action="audit.patient_searched", subjects=found or [""])
        if not found:
            form.add_error("number", "No patient or stay in your units has this number.")
    if form.errors:
        return render(request, "administration/trail.html", {"form": form, "number": form["number"]})
    return _showing(form.cleaned_data)


def _filters(chosen: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen.items() if value and name not in ("number", "before")}


def _showing(chosen: dict[str, Any]) -> HttpResponse:
    return redirect(reverse("administration:audit_trail", query=_filters(chosen)))
