from datetime import timedelta

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.monitoring import tasks
from apps.monitoring.history import histories_of
from apps.monitoring.models import Checkup
from apps.patients.models import Delivery, Stay
from apps.patients.reading import parts_of
from apps.registry.approval import proposal_approve
from apps.registry.models import ModelVersion
from apps.registry.services import load_model, model_activate, model_shadow, model_store
from apps.warning.models import Watch
from ml.errors import InputError
from ml.localising.cases import gather_cases
from ml.localising.replay import risks_at_the_time
from ml.models.fingerprints import fingerprints
from ml.outcomes.registry import SEPSIS_ONSET
from tests.support.charts import ADMITTED, at, reading, records, stay
from tests.support.hourly import FEVERISH
from tests.support.localising import BLUNT, OUTCOME, hospital_rows, lactate_model
from tests.support.registry import compared, in_use, local, proposed, stored


def replayed(outcome):
    """The ward model's risks as the record now stands, and as they were at the time."""
    model = load_model(ModelVersion.objects.active().get(outcome=outcome, is_table=False))
    cases = gather_cases([model], parts_of(Stay.objects.all()))
    return cases.risks(model), *risks_at_the_time([model], cases, histories_of(Stay.objects.all()))


def test_a_replay_gives_what_the_bedside_said_before_late_values_and_corrections(admit, send):
    patient = admit(hours=24.5, values=FEVERISH | {"lactate": 2, "sodium": 139, "gcs": 15}, charted=23)
    Delivery.objects.update(delivered_at=at(23.5, patient.admitted_at))
    ward_score()
    said = patient.predictions.get(model__outcome=OUTCOME, model__is_table=False).risk

    late = [("bilirubin", 9, 20), ("lactate", 12, 22)]
    ended = stay(admitted_at=patient.admitted_at, discharged_at=timezone.now(), hospital_death=True)
    send([ended], [reading(*each, admitted=patient.admitted_at) for each in late])
    [in_hindsight], [at_the_time] = replayed(OUTCOME)
    assert at_the_time == pytest.approx(said)
    assert in_hindsight > 1.1 * said


def test_an_hourly_replay_gives_the_risks_first_shown(admit, send):
    patient = admit(hours=8.5, values=FEVERISH)
    Delivery.objects.update(delivered_at=patient.admitted_at)
    ward_score()
    said = Watch.objects.get().first_risks

    late = [("lactate", 9, 3), ("heart_rate", 150, 5), ("sepsis", 0, 1)]
    ended = stay(admitted_at=patient.admitted_at, discharged_at=timezone.now())
    send([ended], [reading(*each, admitted=patient.admitted_at) for each in late])
    in_hindsight, at_the_time = (risks[: len(said)] for risks in replayed(SEPSIS_ONSET))
    assert at_the_time == pytest.approx(np.array(said, float), abs=1e-4, nan_ok=True)
    assert in_hindsight[-1] > 1.1 * said[-1]


def test_a_shadow_meets_the_current_model_on_live_patients_that_neither_has_seen(send, physician_client):
    live = hospital_rows(400)
    Delivery.objects.filter(pk=send(*live).pk).update(delivered_at=ADMITTED + timedelta(hours=2))
    send(*hospital_rows(50, seed=1, prefix="sent afterwards"))
    seen = fingerprints(records(*live))
    current, shadow = (
        model_store(name=name, file=model.to_bytes(), dataset=None, actor="test")
        for name, model in {
            "old": lactate_model(**BLUNT, trained_on=seen[:30]),
            "new": lactate_model(trained_on=seen[-70:]),
        }.items()
    )
    model_activate(version=current, actor="test")
    model_shadow(version=shadow, actor="test")
    tasks.models()
    found = Checkup.objects.get(version=shadow).result["head_to_head"]
    gain = found["ways"][1]["difference"]["auroc"]
    assert (found["stays"], found["current"], gain["low"] > 0) == (300, "old v1", True)
    assert f"{gain['value']:+.3f}" in physician_client.get(reverse("monitoring:overview")).text


def test_a_model_that_fails_in_shadow_cannot_be_approved(send):
    send(*hospital_rows(400))
    Delivery.objects.update(delivered_at=ADMITTED + timedelta(hours=2))
    in_use()
    shadow = stored(intercept=-1.5)
    model_shadow(version=shadow, actor="test")
    proposal = proposed(compared(shadow, local(8)))
    tasks.models()
    with pytest.raises(InputError, match="In shadow: Its risks are too high"):
        proposal_approve(proposal=proposal, actor="test")
