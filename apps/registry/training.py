"""Training on a stored dataset. Only workers and commands import this: it loads the learners."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Max

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.reading import dataset_parts
from apps.registry.models import ModelVersion, TrainingRun
from apps.registry.runs import run_fail, run_log, run_start, unfinished
from apps.registry.services import check_model_name, model_store
from ml.errors import InputError
from ml.learners.method import Settings
from ml.models.training import train
from ml.outcomes.registry import find_outcome


def model_train(
    *,
    name: str,
    outcome: str,
    dataset: Dataset,
    settings: Settings,
    actor: audit.Actor,
    say: Callable[[str], None],
) -> ModelVersion:
    check_model_name(name)
    return model_store(name=name, dataset=dataset, actor=actor, **_contents(outcome, dataset, settings, say))


def run_carry_out(*, run: TrainingRun) -> None:
    if not run_start(run=run):
        return
    try:
        contents = _contents(
            run.outcome, run.dataset, Settings(**run.settings), lambda text: run_log(run=run, message=text)
        )
        with transaction.atomic():
            # If two workers were given this run, only the first to finish stores its model.
            if unfinished(run).select_for_update():
                version = model_store(name=run.name, dataset=run.dataset, actor=run.requested_by, **contents)
                unfinished(run).update(state=TrainingRun.State.FINISHED, version=version)
    except InputError as error:
        run_fail(run=run, state=TrainingRun.State.REFUSED, problem=str(error))
    except Exception as error:
        # An exception's own text could quote a patient's values.
        problem = (
            f"Training stopped on an unexpected {type(error).__name__}; the worker's log has the details."
        )
        run_fail(run=run, state=TrainingRun.State.CRASHED, problem=problem)
        raise


def _contents(
    outcome: str, dataset: Dataset, settings: Settings, say: Callable[[str], None]
) -> dict[str, Any]:
    deliveries = dataset.deliveries.filter(withdrawn_at=None)
    snapshot = {
        "last_delivery": deliveries.aggregate(last=Max("pk"))["last"],
        "file_deliveries": [
            str(uuid) for uuid in deliveries.filter(from_files=True).values_list("uuid", flat=True)
        ],
    }
    trained = train(find_outcome(outcome), dataset_parts(dataset), settings, say)
    snapshot["cohort"] = trained.cohort.to_dict(as_series=False)
    return {"file": trained.model.to_bytes(), "report": trained.report, "snapshot": snapshot}
