"""From a dataset to a finalised table. These pages describe groups, never one patient."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.patients.models import Dataset
from apps.tables.charts import size_curve
from apps.tables.editor import Editor
from apps.tables.forms import BuildForm
from apps.tables.models import Build, Draft
from apps.tables.services import build_request, draft_edit, draft_finalise, draft_pick
from ml.errors import InputError
from ml.tables.editing import changes

BUILDERS = (Role.PHYSICIAN, Role.DATA_STAFF)


@allow(*BUILDERS)
def new(request: SignedInRequest) -> HttpResponse:
    form = BuildForm(request.POST or None, initial={"dataset": request.GET.get("dataset")})
    if not form.is_valid():
        return render(request, "tables/new.html", {"form": form, "has_datasets": Dataset.objects.exists()})
    chosen = form.cleaned_data
    return redirect(
        build_request(
            name=chosen["name"] or f"{chosen['outcome']}-table",
            outcome=chosen["outcome"],
            dataset=chosen["dataset"],
            settings=form.settings,
            variable_set=form.variable_set,
            actor=request.user,
        )
    )


@allow(*Role)
def build(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found = get_object_or_404(Build.objects.select_related("dataset"), uuid=uuid)
    context = {
        "build": found,
        "drafts": found.drafts.select_related("parent", "final_test__version"),
        "curve": size_curve(found.findings) if found.findings else None,
        "may_build": request.user.role in BUILDERS,
    }
    return render(request, "tables/build.html", context)


@allow(*BUILDERS)
@require_POST
def pick(request: SignedInRequest, uuid: UUID, terms: int) -> HttpResponse:
    found = get_object_or_404(Build, uuid=uuid)
    try:
        return redirect(draft_pick(build=found, terms=terms, actor=request.user))
    except InputError as error:
        messages.error(request, str(error))
        return redirect(found)


@allow(*BUILDERS)
def edit(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    """htmx asks for a preview as the fields change; only the form's own submission saves."""
    draft = get_object_or_404(Draft.objects.select_related("build"), uuid=uuid)
    editor = Editor(draft, request.POST or None)
    context: dict[str, object] = {"draft": draft, "editor": editor}
    if table := editor.table:
        if request.POST and not request.htmx:
            try:
                return redirect(draft_edit(draft=draft, table=table, actor=request.user))
            except InputError as error:
                messages.error(request, str(error))
        workbench = draft.build.workbench
        context |= {
            "judged": workbench.judge(table),
            "gain": workbench.gain(table, over=draft.table),
            "changes": changes(draft.table, table),
        }
    return render(request, "tables/preview.html" if request.htmx else "tables/edit.html", context)


@allow(*BUILDERS)
@require_POST
def finalise(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    draft = get_object_or_404(Draft, uuid=uuid)
    draft_finalise(draft=draft, actor=request.user)
    return redirect(draft)
