import pytest

from apps.discharge.models import LeaderboardRun
from apps.discharge.tasks import compare
from apps.intake.services import delivery_import
from apps.patients.models import Dataset
from tests.support.charts import source
from tests.support.discharges import discharge_rows

NEW = "/models/leaderboards/new/"


@pytest.fixture
def request_for(data_staff_client):
    def request_for(patients, recipes="smote+logistic"):
        dataset = Dataset.objects.create(name="past", kind=Dataset.Kind.HISTORICAL)
        delivery_import(dataset=dataset, source=source(*discharge_rows(patients)), actor="test")
        form = {
            "dataset": dataset.uuid,
            "outcome": "readmission-7d",
            "repeats": 1,
            "folds": 2,
            "recipes": recipes,
        }
        return data_staff_client.post(NEW, form)

    return request_for


def test_data_staff_queue_a_leaderboard_that_anyone_can_read(queued_tasks, request_for, physician_client):
    page = request_for(260).url
    assert "discharge.leaderboard" in queued_tasks("jobs")
    assert "You can leave this page" in physician_client.get(page).text
    compare(LeaderboardRun.objects.get().pk)
    table = physician_client.get(page).text
    assert "smote+logistic" in table
    assert "Test AUROC" in table
    assert page in physician_client.get("/models/leaderboards/").text
    assert physician_client.get(NEW).status_code == 403


def test_a_small_cohort_is_refused_with_the_reason(request_for, data_staff_client):
    page = request_for(20).url
    compare(LeaderboardRun.objects.get().pk)
    assert "needs at least 30" in data_staff_client.get(page).text


def test_a_misspelt_recipe_is_refused_at_once(request_for):
    assert "has no part" in request_for(5, "smoke+xgboost").text
    assert not LeaderboardRun.objects.exists()
