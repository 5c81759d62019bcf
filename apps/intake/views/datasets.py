"""Datasets, their deliveries, and each delivery's quality report."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.accounts.paging import NewestFirst
from apps.intake.counts import counts_of, with_last_delivery
from apps.intake.models import SavedMapping, Upload
from apps.intake.services import delivery_withdraw
from apps.intake.uploads.services import mapping_delete
from apps.patients.models import Dataset, Delivery
from ml.errors import InputError

_ROWS_SHOWN = 10
_BAR_HEIGHT = 24


@allow(Role.DATA_STAFF)
@require_GET
def datasets(request: SignedInRequest) -> HttpResponse:
    listed = list(with_last_delivery(Dataset.objects.all()))
    counts = counts_of(listed)
    context = {
        "datasets": [(dataset, counts[dataset.pk]) for dataset in listed],
        "uploads": Upload.objects.filter(owner=request.user, delivery=None).defer("mapping"),
        "mappings": SavedMapping.objects.defer("document"),
    }
    return render(request, "intake/datasets.html", context)


@allow(Role.DATA_STAFF)
@require_GET
def dataset(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = get_object_or_404(Dataset, uuid=uuid)
    pages = {
        origin: NewestFirst(request, shown.deliveries.filter(from_files=origin == "files"))
        for origin in ("files", "feed")
    }
    origin = request.GET.get("from", "")
    if origin not in pages:
        origin = "feed" if pages["feed"] and not pages["files"] else "files"
    context = {
        "dataset": shown,
        "counts": counts_of([shown])[shown.pk],
        "origin": origin,
        "has_both": all(pages.values()) or not pages[origin].is_first,
        "page": pages[origin],
    }
    return render(request, "intake/dataset.html", context)


@allow(Role.DATA_STAFF)
@require_GET
def delivery(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = get_object_or_404(Delivery.objects.select_related("dataset"), uuid=uuid)
    report = shown.report
    context = {
        "delivery": shown,
        "report": report,
        "outcomes": [
            o | {"percent": 100 * o["events"] / o["stays"]} for o in report.get("outcomes", ()) if o["stays"]
        ],
        "variables": [
            entry | {"bars": _bars(entry["histogram"]["counts"])} for entry in report.get("variables", ())
        ],
        "set_aside": sum(tally["set_aside"] for tally in report["tallies"].values()),
        "first_rows": shown.set_aside_rows.order_by("pk")[:_ROWS_SHOWN],
    }
    audit.record(actor=request.user, action="delivery.viewed", subjects=[shown.uuid])
    return render(request, "intake/delivery.html", context)


@allow(Role.DATA_STAFF)
@require_POST
def withdraw(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    shown = get_object_or_404(Delivery, uuid=uuid)
    try:
        delivery_withdraw(delivery=shown, actor=request.user)
        messages.success(request, "The delivery was withdrawn.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("intake:dataset", shown.dataset.uuid)


@allow(Role.DATA_STAFF)
@require_POST
def delete_mapping(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    mapping_delete(mapping=get_object_or_404(SavedMapping, uuid=uuid), actor=request.user)
    messages.success(request, "The mapping was deleted.")
    return redirect("intake:datasets")


def _bars(counts: list[int]) -> str:
    """A histogram as an SVG path, one unit wide for each bar. A bin with anything in it always shows."""
    heights = (max(1, round(_BAR_HEIGHT * count / max(counts))) if count else 0 for count in counts)
    return "".join(
        f"M{x},{_BAR_HEIGHT}v-{height}h.85v{height}z" for x, height in enumerate(heights) if height
    )
