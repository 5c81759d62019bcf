import pytest

from tests.support.charts import source
from tests.support.cohorts import sepsis_rows


@pytest.fixture
def make_dataset(db):
    from apps.intake.services import delivery_import
    from apps.patients.models import Dataset

    def make_dataset(count, name="past", kind=Dataset.Kind.HISTORICAL, **facts):
        dataset = Dataset.objects.create(name=name, kind=kind)
        delivery_import(dataset=dataset, source=source(*sepsis_rows(count, **facts)), actor="test")
        return dataset

    return make_dataset
