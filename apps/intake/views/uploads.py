"""From dropped files to a confirmed import. An upload is open only to the person who sent it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.intake.models import SavedMapping, Upload
from apps.intake.uploads import services
from apps.intake.uploads.folder import UploadFolder
from apps.intake.uploads.forms import Announcement, ChangeForm, ConfirmForm
from apps.intake.uploads.preview import TablePreview
from apps.intake.views.downloads import mapping_download
from apps.patients.models import Dataset
from ml.errors import InputError
from ml.sources.files import MAX_FILES
from ml.sources.tabular.editing import Change
from ml.sources.tabular.mapping import Mapping, parse_mapping, read_mapping
from ml.sources.tabular.matching import made_for, shipped_mappings

_ANNOUNCEMENT_BYTES = 48 << 20
_MAPPING_BYTES = 2 << 20
_AT_WORK = (Upload.State.EXAMINING, Upload.State.IMPORTING)


@allow(Role.DATA_STAFF)
@require_http_methods(["GET", "POST"])
def new(request: SignedInRequest) -> HttpResponse:
    if request.method == "GET":
        limits = {
            "max_bytes": services.MAX_BYTES,
            "max_files": MAX_FILES,
            "piece_bytes": services.PIECE_BYTES,
        }
        return render(request, "intake/upload_new.html", limits | {"dataset": request.GET.get("dataset", "")})
    try:
        announced = Announcement.read(request.read(_ANNOUNCEMENT_BYTES))
        upload = services.upload_start(
            owner=request.user, entries=announced.entries, dataset_name=announced.dataset
        )
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse({"url": reverse("intake:upload", args=[upload.uuid])})


@allow(Role.DATA_STAFF)
@require_POST
def piece(request: SignedInRequest, uuid: UUID, offset: int) -> HttpResponse:
    upload = _own(request, uuid)
    try:
        services.upload_receive(upload=upload, offset=offset, data=request.read(services.PIECE_BYTES + 1))
    except InputError as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse({"received": upload.received})


@allow(Role.DATA_STAFF)
@require_GET
def detail(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    upload = _own(request, uuid)
    if request.htmx and upload.state not in _AT_WORK:
        return HttpResponseClientRedirect(request.path)
    if upload.delivery:
        if upload.was_repeat:
            messages.info(request, "The dataset already had these files, so nothing changed.")
        else:
            messages.success(request, "The files were imported.")
        return redirect("intake:delivery", upload.delivery.uuid)
    if upload.state == Upload.State.REVIEW:
        return _review(request, upload)
    context = {
        "upload": upload,
        "at_work": upload.state in _AT_WORK,
        "progress": UploadFolder(uuid).progress(),
    }
    return render(request, "intake/_progress.html" if request.htmx else "intake/upload_status.html", context)


@allow(Role.DATA_STAFF)
@require_POST
def change(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    upload, form = _own(request, uuid), ChangeForm(request.POST)
    if not form.is_valid():
        return _review(request, upload, "That choice could not be understood.")
    try:
        position = form.cleaned_data.pop("table")
        services.upload_change_mapping(upload=upload, position=position, change=Change(**form.cleaned_data))
    except InputError as error:
        return _review(request, upload, str(error))
    return _review(request, upload)


@allow(Role.DATA_STAFF)
@require_http_methods(["GET", "POST"])
def mapping(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    """Downloads the mapping, or replaces it with a known one, a file's or a new suggestion."""
    upload = _own(request, uuid)
    if not upload.mapping:
        raise Http404
    if request.method == "GET":
        return mapping_download(upload.mapping)
    try:
        chosen = next((known for known in _known_mappings() if known.name == request.POST.get("known")), None)
        if file := request.FILES.get("file"):
            chosen = read_mapping(file.name or "The file", file.read(_MAPPING_BYTES))
        services.upload_use_mapping(upload=upload, mapping=chosen)
    except InputError as error:
        return _review(request, upload, str(error))
    return _review(request, upload)


@allow(Role.DATA_STAFF)
@require_POST
def confirm(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    upload, form = _own(request, uuid), ConfirmForm(request.POST)
    try:
        if form.is_valid():
            services.upload_confirm(upload=upload, **form.cleaned_data)
            return redirect("intake:upload", uuid)
    except InputError as error:
        return _review(request, upload, str(error), form)
    return _review(request, upload, form=form)


@allow(Role.DATA_STAFF)
@require_POST
def discard(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    try:
        services.upload_discard(upload=_own(request, uuid), actor=request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("intake:upload", uuid)
    messages.info(request, "The upload was discarded and its files deleted.")
    return redirect("intake:new_upload")


def _own(request: SignedInRequest, uuid: UUID) -> Upload:
    return get_object_or_404(Upload, uuid=uuid, owner=request.user)


def _known_mappings() -> list[Mapping]:
    return [*map(parse_mapping, SavedMapping.objects.documents()), *shipped_mappings()]


def _review(
    request: SignedInRequest, upload: Upload, refusal: str = "", form: ConfirmForm | None = None
) -> HttpResponse:
    if upload.state != Upload.State.REVIEW:
        url = reverse("intake:upload", args=[upload.uuid])
        return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
    folder = UploadFolder(upload.uuid)
    context: dict[str, Any] = {"upload": upload, "findings": folder.findings(), "refusal": refusal}
    initial = {"dataset_name": upload.dataset_name}
    if upload.mapping:
        current, samples = parse_mapping(upload.mapping), folder.samples()
        tables = [TablePreview(n, *pair) for n, pair in enumerate(zip(current.tables, samples, strict=True))]
        headers = [sample.columns for sample in samples]
        context |= {
            "mapping": current,
            "tables": tables,
            "question_count": sum(len(table.questions) for table in tables),
            "known_names": [known.name for known in _known_mappings() if made_for(known, headers)],
        }
        if upload.mapping_is_edited:
            initial["mapping_name"] = current.name or f"Tables like {samples[0].name.rpartition('/')[2][:80]}"
    context["form"] = form or ConfirmForm(initial=initial)
    context["dataset_names"] = [dataset.name for dataset in Dataset.objects.all() if not dataset.is_demo]
    if request.htmx:
        return render(request, "intake/_review.html", context)
    audit.record(actor=request.user, action="upload.viewed", subjects=[upload.uuid])
    return render(request, "intake/upload_review.html", context)
