"""Identifiers travel only in the bodies of POST requests. Addresses hold a subject's opaque key."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.intake.models import Upload
from apps.privacy.erasing.services import subject_erase
from apps.privacy.export import subject_export
from apps.privacy.forms import EraseForm, FindForm
from apps.privacy.subjects import Subject, look_up_record, subjects_known_as, subjects_with_keys
from ml.errors import InputError


@allow(Role.DATA_STAFF)
@require_http_methods(["GET", "POST"])
def find(request: SignedInRequest) -> HttpResponse:
    form = FindForm(request.POST or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        found = subjects_known_as(form.cleaned_data["identifier"])
        own = [subject for subject in found if not subject.units_beyond(request.user)]
        # A patient who was never in the user's units is not even admitted to exist.
        shared = [
            s for s in found if set() < s.units_beyond(request.user) < {stay.unit_id for stay in s.stays}
        ]
        look_up_record(subjects=own + shared, actor=request.user)
        context |= {"is_searched": True, "subjects": own, "shared": shared}
    return render(request, "privacy/find.html", context)


@allow(Role.DATA_STAFF)
@require_POST
def export(request: SignedInRequest, key: UUID) -> HttpResponse:
    content = subject_export(subject=_subject(request, key), actor=request.user)
    disposition = content_disposition_header(True, f"patient-record-{key.hex[:8]}.zip") or ""
    return HttpResponse(content, "application/zip", headers={"Content-Disposition": disposition})


@allow(Role.DATA_STAFF)
@require_http_methods(["GET", "POST"])
def erase(request: SignedInRequest, key: UUID) -> HttpResponse:
    subject = _subject(request, key)
    others = [
        other
        for other in subjects_known_as(subject.identifier)
        if other != subject and (other.identifier == subject.identifier or not other.stays)
        if not other.units_beyond(request.user) and not other.is_in_bed
    ]
    form = EraseForm(request.POST or None, subject=subject, others=others)
    if form.is_valid():
        for chosen in form.chosen():
            try:
                subject_erase(subject=chosen, actor=request.user)
                messages.success(request, f"The record was erased from “{chosen.dataset}”.")
            except InputError as error:
                messages.error(request, f"In “{chosen.dataset}”: {error}")
        return redirect("privacy:find")
    look_up_record(subjects=[subject, *others], actor=request.user)
    uploads = Upload.objects.filter(delivery=None).exclude(state=Upload.State.REFUSED).count()
    context = {"form": form, "subject": subject, "others": others, "uploads": uploads}
    return render(request, "privacy/erase.html", context)


def _subject(request: SignedInRequest, key: UUID) -> Subject:
    """Both acts cover every stay of a patient, so every one must be in the user's units."""
    for subject in subjects_with_keys({key}):
        if not subject.units_beyond(request.user):
            return subject
    raise Http404
