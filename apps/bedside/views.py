from urllib.parse import unquote
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.bedside.access import open_stay, record_viewing
from apps.bedside.pages.beds import UnitChoice
from apps.bedside.pages.board import Board
from apps.bedside.pages.census import unit_census
from apps.bedside.pages.course import course_charts
from apps.bedside.pages.readings import Readings
from apps.bedside.pages.risks import panel_to_open, risk_panels


@allow(Role.PHYSICIAN)
def board(request: SignedInRequest) -> HttpResponse:
    choice, query = UnitChoice.remembered(request), request.GET
    search = unquote(request.headers.get("Bed-Search", ""))
    ward = Board(choice, sort=query.get("sort", ""), page=query.get("page"), search=search)
    record_viewing(request, "stay.listed", [bed.stay for bed in ward.beds])
    template = "bedside/board/beds.html" if request.htmx else "bedside/board/page.html"
    return render(request, template, {"board": ward, "choice": choice})


@allow(Role.PHYSICIAN)
def patient(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    stay = open_stay(request, uuid)
    snapshot, panels = getattr(stay, "snapshot", None), risk_panels(stay)
    panel = panel_to_open(panels, request.GET.get("risk"))
    context = {
        "stay": stay,
        "snapshot": snapshot,
        "readings": Readings(stay),
        "panels": panels,
        "panel": panel,
        # On the first day there is nothing to explain yet, and the latest values matter more.
        "is_panel_open": panel and ("risk" in request.GET or not panel.prediction.is_awaited),
    }
    return render(
        request, "bedside/patient/live.html" if request.htmx else "bedside/patient/page.html", context
    )


@allow(Role.PHYSICIAN)
def course(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    stay = open_stay(request, uuid)
    whole_stay = request.GET.get("span") == "stay"
    context = {"stay": stay, "whole_stay": whole_stay, "groups": course_charts(stay, whole_stay=whole_stay)}
    return render(request, "bedside/patient/course.html", context)


@allow(Role.ADMINISTRATOR)
def overview(request: SignedInRequest) -> HttpResponse:
    return render(request, "bedside/census.html", {"rows": unit_census(request.user)})
