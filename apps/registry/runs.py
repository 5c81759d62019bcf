"""Training in the background: a run's changes of state. The fitting itself is in `training`."""

from dataclasses import asdict

from celery import current_app
from django.db import transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.sql import lock_until_commit
from apps.registry.models import TrainingRun
from apps.registry.services import check_model_name
from ml.learners.method import Settings

# A run that stops its worker twice, say by running out of memory, would do so for ever.
_MOST_ATTEMPTS = 2


@transaction.atomic
def run_request(
    *, name: str, outcome: str, dataset: Dataset, settings: Settings, actor: audit.Actor
) -> TrainingRun:
    """Queue a run, unless the very same one is already under way."""
    check_model_name(name)
    lock_until_commit("training runs")
    request = {"name": name, "outcome": outcome, "dataset": dataset, "settings": asdict(settings)}
    if under_way := TrainingRun.objects.filter(state__in=TrainingRun.UNFINISHED, **request).first():
        return under_way
    run = TrainingRun.objects.create(**request, requested_by=audit.name_of(actor))
    audit.record(actor=actor, action="training.requested", subjects=[run.uuid], detail={"name": name})
    transaction.on_commit(lambda: current_app.send_task("registry.train", args=[run.pk]))
    return run


def run_start(*, run: TrainingRun) -> bool:
    """Whether there is anything to do: a task can be delivered again after its worker was stopped."""
    if run.attempts >= _MOST_ATTEMPTS:
        problem = "The worker stopped twice during this run; it may have run out of memory."
        run_fail(run=run, state=TrainingRun.State.CRASHED, problem=problem)
    is_started = unfinished(run).update(state=TrainingRun.State.RUNNING, attempts=F("attempts") + 1)
    if is_started and run.attempts:
        run_log(run=run, message="The worker was stopped. Starting again.")
    return bool(is_started)


def run_log(*, run: TrainingRun, message: str) -> None:
    line = f"{timezone.localtime():%H:%M:%S}  {message}\n"
    unfinished(run).update(log=Concat("log", Value(line), output_field=TextField()))


@transaction.atomic
def run_fail(*, run: TrainingRun, state: TrainingRun.State, problem: str) -> None:
    if unfinished(run).update(state=state, problem=problem):
        audit.record(actor=run.requested_by, action=f"training.{state}", subjects=[run.uuid])


def unfinished(run: TrainingRun) -> QuerySet[TrainingRun]:
    """The run's row, if it can still change."""
    return TrainingRun.objects.filter(pk=run.pk, state__in=TrainingRun.UNFINISHED)
