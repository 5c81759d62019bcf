"""Monitoring describes feeds, units and models, never one patient, so every role may read it."""

from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.monitoring.alert_load import alert_loads
from apps.monitoring.findings import finding_close
from apps.monitoring.models import Checkup, Finding, followed_versions
from apps.monitoring.trends import trends
from apps.registry.models import ModelVersion
from ml.localising.drift import FEWEST_STAYS

_CLOSED_SHOWN = 10


@allow(*Role)
def overview(request: SignedInRequest) -> HttpResponse:
    versions = followed_versions().select_related("unit__hospital").order_by("outcome", "is_table", "state")
    versions = versions.defer("card")
    latest = {checkup.version_id: checkup for checkup in Checkup.objects.latest_of(versions)}
    closed = Finding.objects.filter(ward=settings.WARD).exclude(closed_at=None).order_by("-closed_at")
    context = {
        # Drift is common and seldom urgent, so it must not bury the rest.
        "findings": sorted(Finding.objects.open(), key=lambda finding: finding.kind == Finding.Kind.DRIFT),
        "closed": closed[:_CLOSED_SHOWN],
        "models": [(version, latest.get(version.pk)) for version in versions],
        "loads": alert_loads(request.user.units.all()),
        "fewest_stays": FEWEST_STAYS,
        "may_close": request.user.role == Role.DATA_STAFF,
    }
    return render(request, "monitoring/overview.html", context)


@allow(*Role)
def model(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    versions = ModelVersion.objects.filter(uuid=uuid)
    version = get_object_or_404(versions.select_related("unit__hospital"))
    checkup = Checkup.objects.latest_of(versions).first()
    context = {"version": version, "checkup": checkup, "trends": trends(version)}
    return render(request, "monitoring/model.html", context)


@allow(Role.DATA_STAFF)
@require_POST
def close(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    finding = get_object_or_404(Finding, uuid=uuid, kind__in=Finding.CLOSED_BY_HAND)
    finding_close(finding=finding, actor=request.user)
    return redirect("monitoring:overview")
