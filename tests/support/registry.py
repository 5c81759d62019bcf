"""The steps by which a made-up model reaches the ward."""

from apps.intake.services import delivery_import
from apps.patients.models import Dataset
from apps.registry import tasks
from apps.registry.approval import comparison_request, proposal_make
from apps.registry.models import Comparison
from apps.registry.services import model_activate, model_store
from tests.support.charts import source
from tests.support.localising import hospital_rows, lactate_model


def local(count=500, name="past"):
    dataset = Dataset.objects.create(name=name)
    delivery_import(dataset=dataset, source=source(*hospital_rows(count, seed=1)), actor="test")
    return dataset


def stored(name="new", **how):
    return model_store(name=name, file=lactate_model(**how).to_bytes(), dataset=None, actor="test")


def in_use(**how):
    version = stored("old", **how)
    model_activate(version=version, actor="test")
    return version


def compared(version, dataset):
    comparison = comparison_request(version=version, dataset=dataset, actor="test")
    tasks.compare(comparison.pk)
    return Comparison.objects.get(pk=comparison.pk)


def proposed(comparison, way="candidate", unit=None):
    return proposal_make(comparison=comparison, way=way, unit=unit, actor="test")
