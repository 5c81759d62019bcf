"""Training in the background: a run's changes of state. The fitting itself is in `training`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from celery import current_app
from django.db import OperationalError, transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.sql import lock_until_commit
from apps.registry.models import CohortCheck, Job, TrainingRun
from apps.registry.services import check_model_name
from ml.errors import InputError
from ml.learners.method import Settings

# A run that stops its worker twice, say by running out of memory, would do so for ever.
_MOST_ATTEMPTS = 2


def with_mapped_columns(settings: Settings, dataset: Dataset) -> Settings:
    """The settings, with the site's own columns that the dataset's mappings confirm."""
    deliveries = dataset.deliveries.filter(from_files=True, withdrawn_at=None)
    lists = deliveries.values_list("report__confirmed_columns", flat=True)
    return replace(settings, confirmed=sorted({*settings.confirmed}.union(*filter(None, lists))))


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
    confirmations_record(run=run, settings=settings, actor=actor)
    transaction.on_commit(lambda: current_app.send_task("registry.train", args=[run.pk]))
    return run


def confirmations_record(*, run: Job, settings: Settings, actor: audit.Actor) -> None:
    for column in settings.confirmed:
        audit.record(actor=actor, action="column.confirmed", subjects=[run.uuid], detail={"column": column})


@transaction.atomic
def cohort_check_request(
    *, name: str, outcome: str, dataset: Dataset, settings: Settings, actor: audit.Actor
) -> CohortCheck:
    check = CohortCheck.objects.create(
        name=name,
        outcome=outcome,
        dataset=dataset,
        settings=asdict(settings),
        requested_by=audit.name_of(actor),
    )
    transaction.on_commit(lambda: current_app.send_task("registry.check_cohort", args=[check.pk]))
    return check


@transaction.atomic
def run_cancel(*, run: TrainingRun, actor: audit.Actor) -> None:
    """It takes effect at once, in that nothing more is stored. The worker gives up within seconds."""
    if unfinished(run).update(state=TrainingRun.CANCELLED, problem=f"Cancelled by {audit.name_of(actor)}."):
        audit.record(actor=actor, action="training.cancelled", subjects=[run.uuid])


def run_start(*, run: Job) -> bool:
    """Whether there is anything to do: a task can be delivered again after its worker was stopped."""
    if run.attempts >= _MOST_ATTEMPTS:
        problem = "The worker stopped twice during this run; it may have run out of memory."
        run_fail(run=run, state=Job.State.CRASHED, problem=problem)
    is_started = unfinished(run).update(state=Job.State.RUNNING, attempts=F("attempts") + 1)
    if is_started and run.attempts:
        run_log(run=run, message="The worker was stopped. Starting again.")
    return bool(is_started)


def run_log(*, run: Job, message: str) -> None:
    line = f"{timezone.localtime():%H:%M:%S}  {message}\n"
    unfinished(run).update(log=Concat("log", Value(line), output_field=TextField()))


@transaction.atomic
def run_fail(*, run: Job, state: Job.State, problem: str) -> None:
    if unfinished(run).update(state=state, problem=problem):
        audit.record(actor=run.requested_by, action=f"{run.audit_topic}.{state}", subjects=[run.uuid])


@contextmanager
def failures_recorded(run: Job) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        run_fail(run=run, state=Job.State.REFUSED, problem=str(error))
    except OperationalError:
        # The database went away, through no fault of the job, which is started again once it is back.
        raise
    except Exception as error:
        # An exception's own text could quote a patient's values.
        problem = (
            f"The work stopped on an unexpected {type(error).__name__}; the worker's log has the details."
        )
        run_fail(run=run, state=Job.State.CRASHED, problem=problem)
        raise


def unfinished(run: Job) -> QuerySet[Any]:
    """The run's row, if it can still change."""
    return type(run)._default_manager.filter(pk=run.pk, state__in=Job.UNFINISHED)
