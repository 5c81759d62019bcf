"""A table on the screen, on paper, as a calculator and as files. None of it concerns one patient."""

import json
from typing import Any
from uuid import UUID

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.registry.models import ModelContents, ModelVersion
from apps.tables.charts import risk_curve
from apps.tables.models import Build, Draft
from apps.tables.shown import Shown
from apps.tables.views.builder import BUILDERS
from ml.tables import exports
from ml.tables.card import grid, lines, risk_ladder, risk_texts

_CSV = "text/csv; charset=utf-8"


@allow(*Role)
def index(request: SignedInRequest) -> HttpResponse:
    versions = ModelVersion.objects.filter(is_table=True).select_related("dataset", "unit__hospital")
    builds = Build.objects.select_related("dataset").defer("findings").annotate(draft_count=Count("drafts"))
    context = {
        "versions": versions.order_by("state", "outcome", "-created_at"),
        "builds": builds.order_by("-requested_at"),
        "may_build": request.user.role in BUILDERS,
    }
    return render(request, "tables/list.html", context)


@allow(*Role)
def table(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    final_test = shown.draft and shown.draft.final_test
    if request.htmx and final_test and final_test.version:
        return HttpResponseClientRedirect(reverse("tables:table", args=[final_test.version.uuid]))
    evidence = _of_draft(shown.draft) if shown.draft else _of_version(uuid)
    context = {
        "shown": shown,
        "grid": grid(shown.table),
        "curve": risk_curve(shown.table, evidence["observed"]),
        "may_build": request.user.role in BUILDERS,
    }
    return render(request, "tables/table.html", context | evidence)


@allow(*Role)
def card(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    context = {"shown": shown, "grid": grid(shown.table), "ladder": risk_ladder(shown.table)}
    return render(request, "tables/card.html", context)


@allow(*Role)
def calculator(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    rules = exports.document(shown.table) | {"risk_texts": risk_texts(shown.table)}
    context = {"shown": shown, "lines": lines(shown.table), "rules": rules}
    return render(request, "tables/calculator.html", context)


@allow(*Role)
def json_file(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    about = {
        "name": shown.name,
        "outcome": shown.outcome.name,
        "status": shown.status,
        "source": shown.source,
    }
    text = json.dumps(about | exports.document(shown.table), indent=2, ensure_ascii=False)
    return _download(shown, ".json", text, "application/json")


@allow(*Role)
def bands_file(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    # The byte order mark makes Excel read ≥ and µ as they are.
    return _download(shown, "-bands.csv", "\ufeff" + exports.bands_csv(shown.table), _CSV)


@allow(*Role)
def risks_file(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = Shown.find(uuid)
    return _download(shown, "-risks.csv", exports.risks_csv(shown.table), _CSV)


def _download(shown: Shown, ending: str, text: str, content_type: str) -> HttpResponse:
    name = (slugify(shown.name.replace(":", " ")) or "table") + ending
    return HttpResponse(
        text, content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


def _of_draft(draft: Draft) -> dict[str, Any]:
    findings, figures = draft.build.findings, draft.validation
    low, high = max(figures["auroc"] - figures["margin"], 0), min(figures["auroc"] + figures["margin"], 1)
    auroc = {"value": figures["auroc"], "low": low, "high": high}
    return {
        "metrics": {"auroc": auroc, "brier": {"value": figures["brier"], "low": None, "high": None}},
        "rivals": findings["rivals"],
        "judged_on": f"{findings['split']['validation']['stays']:,} validation stays",
        "observed": figures["observed"],
        "observed_in": "the validation stays",
        "cautions": findings["cautions"],
        "notes": findings["notes"],
        "changes": draft.changes,
    }


def _of_version(uuid: UUID) -> dict[str, Any]:
    contents = ModelContents.objects.filter(version__uuid=uuid)
    report, card = contents.values_list("report", "version__card").get()
    details, held_out = card["details"], card.get("performance")
    is_finalised = "observed" in report
    return {
        "metrics": report.get("metrics"),
        "rivals": report.get("rivals") or report.get("scores", []),
        "judged_on": held_out
        and f"{held_out['stays']:,} {'final test' if is_finalised else 'held-out'} stays",
        "observed": (report if is_finalised else details).get("observed", []),
        "observed_in": "the final test's stays" if is_finalised else "the stays it was learned from",
        "cautions": report.get("cautions", []),
        "notes": details.get("notes", []),
        "changes": details.get("changes", []),
        "origin": Draft.objects.filter(final_test__version__uuid=uuid).select_related("build").first(),
    }
