from uuid import UUID

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts import audit
from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.registry.approval import comparison_request, proposal_approve, proposal_decline, proposal_make
from apps.registry.forms import ComparisonForm, ProposalForm
from apps.registry.models import Comparison, ModelVersion, Proposal
from apps.registry.report.comparison import ComparisonPage
from apps.registry.views.acting import reported


@allow(Role.DATA_STAFF)
@require_POST
def compare(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    version, form = get_object_or_404(ModelVersion, uuid=uuid), ComparisonForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    return redirect(comparison_request(version=version, actor=request.user, **form.cleaned_data))


@allow(*Role)
def comparison(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    comparisons = Comparison.objects.without_files().select_related("dataset", "version", "current")
    found = get_object_or_404(comparisons, uuid=uuid)
    if request.htmx and not found.is_unfinished:
        return HttpResponseClientRefresh()
    page = ComparisonPage(found, request.user)
    if shown := [change.stay.uuid for decision in page.to_decide for change in decision.changes]:
        audit.record(actor=request.user, action="risk_changes.viewed", subjects=shown)
    context = {"run": found, "result": found.result, "page": page, "form": ProposalForm()}
    return render(request, "registry/comparison.html", context)


@allow(Role.DATA_STAFF)
@require_POST
def propose(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    found, form = get_object_or_404(Comparison, uuid=uuid), ProposalForm(request.POST)
    if not form.is_valid():
        raise BadRequest
    with reported(request, "Proposed. A physician will find it under Models."):
        proposal_make(comparison=found, actor=request.user, **form.cleaned_data)
    return redirect(found)


@allow(Role.PHYSICIAN)
@require_POST
def approve(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    proposal = get_object_or_404(Proposal.objects.for_physician(request.user), uuid=uuid)
    with reported(request, f"{proposal.version} is now used on the ward."):
        proposal_approve(proposal=proposal, actor=request.user)
    return redirect(proposal.version)


@allow(Role.PHYSICIAN)
@require_POST
def decline(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    proposal = get_object_or_404(Proposal.objects.for_physician(request.user), uuid=uuid)
    with reported(request, "Declined. Nothing changes on the ward."):
        proposal_decline(proposal=proposal, actor=request.user)
    return redirect(proposal.comparison)
