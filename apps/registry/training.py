"""Training on a stored dataset. Only workers and commands import this: it loads the learners."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db import transaction
from django.db.models import Max

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.reading import dataset_parts
from apps.registry.approval import comparison_request
from apps.registry.models import ModelVersion, TrainingRun
from apps.registry.runs import failures_recorded, run_log, run_start, unfinished, with_mapped_columns
from apps.registry.services import check_model_name, model_store
from ml.learners.method import Settings
from ml.models.training import Trained, train
from ml.outcomes.registry import find_outcome
from ml.records import Records
from ml.working import only_while, stop_if_unwanted

_PARTS_PER_LINE = 5

Say = Callable[[str], None]
Make = Callable[[Iterable[Records], Say], Trained]


def model_train(
    *, name: str, outcome: str, dataset: Dataset, settings: Settings, actor: audit.Actor, say: Say
) -> ModelVersion:
    check_model_name(name)
    contents = _contents(dataset, _training(outcome, with_mapped_columns(settings, dataset)), say)
    return model_store(name=name, dataset=dataset, actor=actor, **contents)


def run_carry_out(*, run: TrainingRun, make: Make | None = None) -> None:
    """`make` is for a model that comes about some other way than by its method's training."""
    if not run_start(run=run):
        return

    def say(message: str) -> None:
        stop_if_unwanted()
        run_log(run=run, message=message)

    with failures_recorded(run), only_while(unfinished(run).exists):
        make = make or _training(run.outcome, Settings(**run.settings))
        contents = _contents(run.dataset, make, say)
        with transaction.atomic():
            # If two workers were given this run, only the first to finish stores its model.
            if unfinished(run).select_for_update():
                version = model_store(name=run.name, dataset=run.dataset, actor=run.requested_by, **contents)
                unfinished(run).update(state=TrainingRun.State.FINISHED, version=version)
                comparison_request(version=version, dataset=run.dataset, actor=run.requested_by)


def _training(outcome: str, settings: Settings) -> Make:
    return lambda parts, say: train(find_outcome(outcome), parts, settings, say)


def _contents(dataset: Dataset, make: Make, say: Say) -> dict[str, Any]:
    deliveries = dataset.deliveries.filter(withdrawn_at=None)
    snapshot = {
        "last_delivery": deliveries.aggregate(last=Max("pk"))["last"],
        "file_deliveries": [
            str(uuid) for uuid in deliveries.filter(from_files=True).values_list("uuid", flat=True)
        ],
    }
    trained = make(_announced(dataset, say), say)
    snapshot["cohort"] = trained.cohort.to_dict(as_series=False)
    return {
        "file": trained.model.to_bytes(),
        "trial_file": trained.trial and trained.trial.to_bytes(),
        "report": trained.report,
        "snapshot": snapshot,
    }


def _announced(dataset: Dataset, say: Say) -> Iterator[Records]:
    read, total = 0, dataset.stays.count()
    for number, part in enumerate(dataset_parts(dataset), start=1):
        stop_if_unwanted()
        yield part
        read += part.stays.height
        if not number % _PARTS_PER_LINE:
            say(f"Read {read:,} of {total:,} stays.")
