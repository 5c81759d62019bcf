from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.registry.forms import ImportForm
from apps.registry.models import ModelVersion
from apps.registry.sharing import model_export, model_import
from apps.registry.views.acting import reported
from ml.errors import InputError
from ml.sharing.files import MOST_BYTES


@allow(Role.DATA_STAFF)
@require_POST
def export(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version = get_object_or_404(ModelVersion, uuid=uuid)
    with reported(request):
        content = model_export(version=version, actor=request.user)
        headers = {"Content-Disposition": f'attachment; filename="{slugify(str(version))}.icuweb-model"'}
        return HttpResponse(content, content_type="application/octet-stream", headers=headers)
    return redirect(version)


@allow(Role.DATA_STAFF)
def import_(request: SignedInRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        name, content = form.cleaned_data["name"], form.cleaned_data["file"].read(MOST_BYTES + 1)
        try:
            return redirect(model_import(name=name, content=content, actor=request.user))
        except InputError as error:
            form.add_error("file", str(error))
    return render(request, "registry/import.html", {"form": form})
