from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.patients.models import Dataset
from apps.quality import exports
from apps.quality.forms import SelectionForm
from apps.quality.models import Analysis
from apps.quality.pages import contents
from apps.quality.reading import Reader, comparable_datasets
from apps.quality.services import analysis_ensure
from ml.errors import InputError
from ml.units.comparison import Place
from ml.units.measures import UNEXPECTED_BELOW
from ml.units.months import month_of
from ml.units.selection import Selection

READERS = (Role.ADMINISTRATOR, Role.PHYSICIAN)
STAYS_A_PAGE = 40


@dataclass(frozen=True)
class Visit:
    """A request for a dataset whose figures are ready."""

    request: SignedInRequest
    dataset: Dataset
    reader: Reader
    form: SelectionForm
    selection: Selection
    context: dict[str, Any]

    def place(self, unit: UUID) -> Place:
        if str(unit) not in self.reader.named:
            raise Http404
        return self.reader.named[str(unit)]

    def render(self, template: str, context: dict[str, Any]) -> HttpResponse:
        return render(self.request, f"quality/{template}.html", self.context | context)


def _with_figures(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Shows the analysis's progress or failure in place of the view until there is something to read."""

    @require_GET
    @wraps(view)
    def visit(request: SignedInRequest, dataset: UUID | None = None, **path: Any) -> HttpResponse:
        datasets = list(comparable_datasets())
        chosen = next((one for one in datasets if dataset in (None, one.uuid)), None)
        if not chosen and dataset:
            raise Http404
        if not chosen:
            return render(request, "quality/waiting.html")
        status = analysis_ensure(dataset=chosen)
        context: dict[str, Any] = {"dataset": chosen, "datasets": datasets, "status": status}
        if not status.finished:
            return render(request, "quality/waiting.html", context)
        reader = Reader(chosen, status.finished, request.user.units.all())
        form = SelectionForm(request.GET, reader=reader)
        try:
            selection = form.selection()
            context |= {"form": form, "description": form.describe(selection), "rule": exports.DISCLOSURE}
            return view(Visit(request, chosen, reader, form, selection, context), **path)
        except InputError as error:
            return render(request, "quality/waiting.html", context | {"problem": error}, status=400)

    return visit


@allow(*READERS)
@_with_figures
def dashboard(visit: Visit) -> HttpResponse:
    page = contents.dashboard(visit.dataset, visit.reader, visit.selection, visit.request.GET)
    return visit.render("dashboard", page)


@allow(*READERS)
@_with_figures
def unit(visit: Visit, unit: UUID) -> HttpResponse:
    place, user = visit.place(unit), visit.request.user
    may_review = user.role == Role.PHYSICIAN and user.units.filter(uuid=unit).exists()
    page = contents.unit(visit.reader, place, visit.selection)
    return visit.render("unit", page | {"place": place, "may_review": may_review})


@allow(*READERS)
@_with_figures
def report(visit: Visit, unit: UUID) -> HttpResponse:
    place, months = visit.place(unit), visit.reader.analysis.months
    if not months:
        raise InputError("This dataset has no real dates, so it has no quarters; print the unit's page.")
    quarters = {contents.quarter_name(n): n for n in range(months[1] // 3, months[0] // 3 - 1, -1)}
    this_quarter = month_of(timezone.localdate()) // 3
    ended = (name for name, number in quarters.items() if number < this_quarter)
    quarter = visit.request.GET.get("quarter") or next(ended, next(iter(quarters)))
    if quarter not in quarters:
        raise InputError("This dataset has no such quarter; choose one from the report's list.")
    page = contents.report(visit.reader, place, visit.selection, quarters[quarter])
    about = {"place": place, "quarter": quarter, "quarters": list(quarters)}
    description = visit.form.describe(page.get("period", visit.selection))
    return visit.render("report", page | about | {"description": description})


@allow(*READERS)
@_with_figures
def export(visit: Visit, extension: str) -> HttpResponse:
    if extension not in exports.FORMATS:
        raise Http404
    write, content_type = exports.FORMATS[extension]
    _, entries = visit.reader.compare(visit.selection)
    audit.record(actor=visit.request.user, action="units.exported", subjects=[visit.dataset.uuid])
    name = content_disposition_header(True, f"units-{slugify(visit.dataset.name)}.{extension}") or ""
    file = write(entries, f"{visit.dataset} · {visit.context['description']}")
    return HttpResponse(file, content_type=content_type, headers={"Content-Disposition": name})


@allow(Role.PHYSICIAN)
@_with_figures
def review(visit: Visit, unit: UUID) -> HttpResponse:
    user = visit.request.user
    rows = (
        visit.reader.analysis.reviews.filter(stay__unit=get_object_or_404(user.units, uuid=unit))
        .select_related("stay__admission__patient")
        .order_by("-stay__admitted_at", F("expected").asc(), "pk")
    )
    deaths, unknown = (
        Paginator(rows.filter(expected__isnull=blank), STAYS_A_PAGE).get_page(visit.request.GET.get(name))
        for name, blank in (("deaths", False), ("unknown", True))
    )
    place = visit.place(unit)
    audit.record(actor=user, action="review.opened", subjects=[unit])
    audit.record(actor=user, action="stay.reviewed", subjects=[row.stay.uuid for row in (*deaths, *unknown)])
    limits = {"below": f"{UNEXPECTED_BELOW:.0%}"}
    return visit.render("review", {"place": place, "deaths": deaths, "unknown": unknown, **limits})


@allow(*READERS)
@require_GET
def progress(request: SignedInRequest, dataset: UUID) -> HttpResponse:
    """Polled while an analysis is under way."""
    chosen = get_object_or_404(comparable_datasets(), uuid=dataset)
    is_busy = chosen.analyses.filter(state__in=Analysis.UNFINISHED).exists()
    return HttpResponse(status=204) if is_busy else HttpResponseClientRefresh()


@allow(*READERS)
@require_POST
def retry(request: SignedInRequest, dataset: UUID) -> HttpResponse:
    analysis_ensure(dataset=get_object_or_404(comparable_datasets(), uuid=dataset), retry=True)
    return redirect("quality:dataset", dataset)
