"""Training on a stored dataset. Only workers and commands import this: it loads the learners."""

from collections.abc import Callable

from django.db.models import Max

from apps.accounts import audit
from apps.patients.models import Dataset
from apps.patients.reading import dataset_parts
from apps.registry.models import ModelVersion
from apps.registry.services import check_model_name, model_store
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
    deliveries = dataset.deliveries.filter(withdrawn_at=None)
    snapshot = {
        "last_delivery": deliveries.aggregate(last=Max("pk"))["last"],
        "file_deliveries": [
            str(uuid) for uuid in deliveries.filter(from_files=True).values_list("uuid", flat=True)
        ],
    }
    trained = train(find_outcome(outcome), dataset_parts(dataset), settings, say)
    snapshot["cohort"] = trained.cohort.to_dict(as_series=False)
    file = trained.model.to_bytes()
    return model_store(
        name=name, file=file, dataset=dataset, actor=actor, report=trained.report, snapshot=snapshot
    )
