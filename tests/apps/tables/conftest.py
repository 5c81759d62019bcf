import pytest

from tests.support.charts import source
from tests.support.cohorts import sepsis_rows
from tests.support.score_tables import ITEMS, model_file


@pytest.fixture
def make_dataset(db):
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset

    def make_dataset(stays=120):
        dataset = Dataset.objects.create(name="Past <i>stays</i>")
        delivery_import(dataset=dataset, source=source(*sepsis_rows(stays)), actor="test")
        return dataset

    return make_dataset


@pytest.fixture
def store_table(db):
    from apps.registry.services import model_store

    def store_table(items=ITEMS, name="by hand"):
        return model_store(name=name, file=model_file(items), dataset=None, actor="test")

    return store_table
