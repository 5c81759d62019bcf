from dataclasses import asdict

from celery import current_app
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.discharge.models import Decision, LeaderboardRun, UnitChecklist
from apps.discharge.sheets import READY, RELATED, Sheet, changes, full_sheet_of
from apps.patients.models import Dataset, Stay
from apps.patients.sql import lock_until_commit
from ml.discharge.checklist import Checklist
from ml.discharge.recipes import Contest
from ml.errors import InputError


@transaction.atomic
def decision_record(*, stay: Stay, choice: str, note: str, shown: Sheet, actor: audit.Actor) -> Decision:
    """Refused if what was `shown` no longer holds. Sending the same decision twice stores it once."""
    lock_until_commit("decision", stay.pk)
    decided = {"choice": choice, "note": note, "decided_by": audit.name_of(actor)}
    last = stay.decisions.order_by("pk").last()
    if last and last.shown == shown and all(getattr(last, name) == value for name, value in decided.items()):
        return last
    stay = Stay.objects.select_related(*RELATED).get(pk=stay.pk)
    if stay.has_left:
        raise InputError("Nothing was recorded: this patient has already left the unit.")
    if changed := changes(shown, full_sheet_of(stay, timezone.now())):
        raise InputError(
            f"Nothing was recorded, because this changed after the page was opened: {'; '.join(changed)}. "
            "Read the new figures below and decide again."
        )
    if choice == Decision.Choice.DISCHARGE and shown["standing"] != READY and not note:
        raise InputError("The checklist is not met: say in the note why the patient can leave all the same.")
    decision = Decision.objects.create(stay=stay, unit=stay.unit, shown=shown, **decided)
    audit.record(
        actor=actor, action="discharge.decided", subjects=[stay.uuid], detail={"decision": str(decision.uuid)}
    )
    return decision


@transaction.atomic
def checklist_save(*, unit: Unit, checklist: Checklist, actor: audit.Actor) -> None:
    settings = asdict(checklist)
    UnitChecklist.objects.update_or_create(
        unit=unit, defaults={"settings": settings, "changed_by": audit.name_of(actor)}
    )
    audit.record(actor=actor, action="checklist.changed", subjects=[unit.uuid], detail=settings)


@transaction.atomic
def leaderboard_request(
    *, outcome: str, dataset: Dataset, contest: Contest, actor: audit.Actor
) -> LeaderboardRun:
    """Queue a leaderboard, unless the very same one is already under way."""
    contest.check()
    lock_until_commit("leaderboards")
    request = {"outcome": outcome, "dataset": dataset, "contest": asdict(contest)}
    if under_way := LeaderboardRun.objects.filter(state__in=LeaderboardRun.UNFINISHED, **request).first():
        return under_way
    run = LeaderboardRun.objects.create(**request, requested_by=audit.name_of(actor))
    audit.record(actor=actor, action="leaderboard.requested", subjects=[run.uuid])
    transaction.on_commit(lambda: current_app.send_task("discharge.leaderboard", args=[run.pk], queue="jobs"))
    return run
