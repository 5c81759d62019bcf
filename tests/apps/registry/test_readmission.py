from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.discharge.models import Assessment
from apps.intake.services import delivery_import
from apps.patients.models import Dataset
from apps.registry import tasks
from apps.registry.approval import comparison_request, proposal_approve, proposal_make
from apps.registry.models import ModelVersion
from apps.registry.services import load_model, model_activate, model_roll_back, model_store
from apps.registry.sharing import model_export, model_import
from ml.learners.method import ForOtherHospitals
from ml.localising.cases import gather_cases
from ml.localising.recalibration import recalibrated
from ml.models.training import examples_for, fit_model
from ml.outcomes.readmission import READMISSION
from ml.outcomes.registry import find_outcome
from tests.support.charts import hourly, source, stay
from tests.support.discharges import FIT, discharge_rows, discharges


@pytest.fixture(scope="module")
def too_gloomy():
    settings = ForOtherHospitals()
    model = fit_model(examples_for(find_outcome(READMISSION), [discharges(seed=1)], settings), settings)
    # These made-up stays have no first day to be told apart by.
    return replace(recalibrated(model, 1, 2), trained_on=frozenset())


def test_a_readmission_model_is_compared_recalibrated_approved_and_rolled_back(too_gloomy, send, unit):
    def on_the_round():
        ward_score()
        return Assessment.objects.get().risks[READMISSION]

    began, where = timezone.now() - timedelta(hours=30), {"hospital": unit.hospital.name, "unit": unit.name}
    moved = began + timedelta(hours=20)
    send(
        [
            stay(
                "first", patient_id="p", admitted_at=began, discharged_at=moved, discharged_to="icu", **where
            ),
            stay("second", patient_id="p", admitted_at=moved, **where),
        ],
        hourly(FIT, 20, stay_id="first", admitted=began) + hourly(FIT, 9, stay_id="second", admitted=moved),
    )
    theirs = model_store(name="theirs", file=too_gloomy.to_bytes(), dataset=None, actor="test")
    old = model_import(name="old", content=model_export(version=theirs, actor="test"), actor="test")
    model_activate(version=old, actor="test")
    before = on_the_round()
    assert before["low"] < before["risk"] < before["high"]

    dataset = Dataset.objects.create(name="past")
    delivery_import(dataset=dataset, source=source(*discharge_rows()), actor="test")
    comparison = comparison_request(version=old, dataset=dataset, actor="test")
    tasks.compare(comparison.pk)
    proposal = proposal_make(comparison=comparison, way="recalibrated", unit=None, actor="test")
    assert "too high" in comparison.ways["current"]["barriers"][0]
    proposal_approve(proposal=proposal, actor="test")
    after, change = on_the_round(), comparison.risk_changes.get()
    assert (change.before, change.after) == pytest.approx((before["risk"], after["risk"]))
    assert after["low"] < after["risk"] < before["risk"]
    centres = [load_model(v).card["details"]["uncertainty"]["centre"] for v in (old, proposal.version)]
    assert centres[0] - centres[1] == pytest.approx(2, abs=0.7)

    model_roll_back(version=ModelVersion.objects.active().get(), actor="test")
    assert on_the_round() == before


def test_models_are_compared_only_on_stays_that_both_would_score(too_gloomy):
    keeps_short = recalibrated(too_gloomy, 1, 0)
    keeps_short.card["settings"]["short_stays"] = True
    sizes = [
        len(gather_cases(models, [discharges()]).cohort)
        for models in ([keeps_short], [keeps_short, too_gloomy])
    ]
    assert sizes == [260, 208]
