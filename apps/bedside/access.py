"""Showing a patient and recording that they were shown are one step."""

from collections.abc import Sequence
from uuid import UUID

from django.shortcuts import get_object_or_404

from apps.accounts import audit
from apps.accounts.access import SignedInRequest
from apps.patients.models import Stay


def open_stay(request: SignedInRequest, uuid: UUID) -> Stay:
    stays = Stay.objects.visible_to(request.user).select_related("admission__patient", "unit", "snapshot")
    stay = get_object_or_404(stays, uuid=uuid)
    record_viewing(request, "stay.viewed", [stay])
    return stay


def record_viewing(request: SignedInRequest, action: str, stays: Sequence[Stay]) -> None:
    """A row per patient each time a page is opened. A page refreshing itself adds only patients new to it."""
    shown, recorded = {str(stay.uuid) for stay in stays}, set(request.session.get(action, ()))
    audit.record(
        actor=request.user, action=action, subjects=sorted(shown - recorded if request.htmx else shown)
    )
    if not shown <= recorded:
        request.session[action] = sorted(recorded | shown)
