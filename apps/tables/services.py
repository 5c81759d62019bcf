"""Asking for a search, and making and finalising drafts. The worker's side is in `building`."""

from dataclasses import asdict

from celery import current_app
from django.db import transaction

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.sql import lock_until_commit
from apps.registry.models import TrainingRun
from apps.registry.runs import confirmations_record
from apps.registry.services import check_model_name
from apps.tables.models import Build, Draft
from ml.errors import InputError
from ml.learners.method import Settings
from ml.tables.editing import changes
from ml.tables.table import Table

_LOCK = "score tables"


@transaction.atomic
def build_request(
    *, name: str, outcome: str, dataset: Dataset, settings: Settings, variable_set: str, actor: audit.Actor
) -> Build:
    """Queue a search, unless the very same one is already under way."""
    check_model_name(name)
    lock_until_commit(_LOCK)
    request = {"name": name, "outcome": outcome, "dataset": dataset, "settings": asdict(settings)}
    if under_way := Build.objects.filter(state__in=Build.UNFINISHED, **request).first():
        return under_way
    build = Build.objects.create(**request, variable_set=variable_set, requested_by=audit.name_of(actor))
    audit.record(actor=actor, action="table.requested", subjects=[build.uuid], detail={"name": name})
    confirmations_record(run=build, settings=settings, actor=actor)
    transaction.on_commit(lambda: current_app.send_task("tables.build", args=[build.pk]))
    return build


def draft_pick(*, build: Build, terms: int, actor: audit.Actor) -> Draft:
    """The search's table of this size."""
    for size in build.findings.get("sizes", []):
        if size["terms"] == terms:
            return _draft_add(build, Table.from_json(size["table"]), None, actor)
    raise InputError("The search found no table of that size; choose one from the list.")


def draft_edit(*, draft: Draft, table: Table, actor: audit.Actor) -> Draft:
    if not changes(draft.table, table):
        raise InputError("Nothing was changed, so there is no new draft to save.")
    return _draft_add(draft.build, table, draft, actor)


@transaction.atomic
def draft_finalise(*, draft: Draft, actor: audit.Actor) -> None:
    """Queue the draft's one look at the final test. Only a look that failed can be repeated."""
    lock_until_commit(_LOCK)
    draft.refresh_from_db(fields=["final_test"])
    if draft.final_test and not draft.final_test.problem:
        return
    build = draft.build
    draft.final_test = TrainingRun.objects.create(
        name=build.name,
        outcome=build.outcome,
        dataset=build.dataset,
        settings=build.settings | {"terms": draft.table.scorer.terms},
        requested_by=audit.name_of(actor),
    )
    draft.save(update_fields=["final_test"])
    audit.record(actor=actor, action="table.finalised", subjects=[draft.uuid], detail={"name": str(draft)})
    transaction.on_commit(lambda: current_app.send_task("tables.finalise", args=[draft.final_test_id]))


@transaction.atomic
def _draft_add(build: Build, table: Table, parent: Draft | None, actor: audit.Actor) -> Draft:
    lock_until_commit(_LOCK)
    if repeated := build.drafts.filter(parent=parent, contents=table.to_json()).first():
        return repeated
    draft = build.drafts.create(
        number=build.drafts.count() + 1,
        parent=parent,
        contents=table.to_json(),
        changes=changes(parent.table, table) if parent else [],
        validation=build.workbench.judge(table),
        created_by=audit.name_of(actor),
    )
    audit.record(actor=actor, action="table.drafted", subjects=[draft.uuid], detail={"name": str(draft)})
    return draft
