"""A leaderboard describes groups, never one patient, so every role may read it. Data staff start one."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import SignedInRequest, allow
from apps.accounts.models import Role
from apps.discharge.forms import LeaderboardForm
from apps.discharge.models import LeaderboardRun
from apps.discharge.services import leaderboard_request
from ml.discharge.recipes import PARTS, Contest

_SHOWN = 30


@allow(*Role)
def leaderboards(request: SignedInRequest) -> HttpResponse:
    runs = LeaderboardRun.objects.select_related("dataset")[:_SHOWN]
    context = {"runs": runs, "may_start": request.user.role == Role.DATA_STAFF}
    return render(request, "discharge/leaderboards.html", context)


@allow(Role.DATA_STAFF)
def start(request: SignedInRequest) -> HttpResponse:
    form = LeaderboardForm(request.POST or None)
    if form.is_valid():
        chosen = form.cleaned_data
        outcome, dataset = chosen.pop("outcome"), chosen.pop("dataset")
        return redirect(
            leaderboard_request(
                outcome=outcome, dataset=dataset, contest=Contest(**chosen), actor=request.user
            )
        )
    return render(request, "discharge/new_leaderboard.html", {"form": form, "parts": PARTS})


@allow(*Role)
def leaderboard(request: SignedInRequest, uuid: UUID) -> HttpResponse:
    run = get_object_or_404(LeaderboardRun.objects.select_related("dataset"), uuid=uuid)
    return render(request, "discharge/leaderboard.html", {"run": run, "result": run.result})
