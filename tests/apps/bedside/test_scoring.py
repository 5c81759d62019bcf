from datetime import timedelta

import pytest
from django.utils import timezone
from scipy.special import expit

from apps.bedside import scoring
from apps.bedside.models import Prediction, Snapshot, UnitRate
from apps.bedside.rates import rates_are_due, rates_update
from apps.bedside.scoring import ward_score
from apps.patients.models import Stay
from apps.patients.reading import records_of
from apps.registry.services import load_model
from tests.support.charts import SICK, at, reading, stay


def current(patient, outcome="hospital-death-24h"):
    return patient.predictions.get(is_current=True, model__outcome=outcome, model__is_table=False)


def test_the_bedside_gives_the_risk_that_batch_scoring_gives(admit):
    well, sick = admit("well"), admit("sick", values=SICK)
    ward_score()
    batch = load_model(current(sick).model).predict(records_of(Stay.objects.all()))
    assert dict(batch.rows()) == pytest.approx({"well": current(well).risk, "sick": current(sick).risk})
    assert current(sick).risk > 5 * current(well).risk


def test_the_explanation_adds_up_and_speaks_clinically(admit):
    patient = admit(values=SICK)
    ward_score()
    prediction = current(patient)
    explanation, drivers = prediction.explanation, prediction.explanation["drivers"]
    log_odds = explanation["starting_log_odds"] + sum(driver["log_odds"] for driver in drivers)
    points = 100 * explanation["starting_risk"] + sum(driver["points"] for driver in drivers)
    assert (expit(log_odds), points / 100) == pytest.approx((prediction.risk, prediction.risk), abs=1e-5)
    texts = {driver["variable"]: driver["text"] for driver in drivers}
    assert len(texts) == len(drivers)
    assert texts["age"] == "Age, 70 years"
    assert texts["bilirubin"] == "Bilirubin, not measured"
    assert texts["fio2"] == "FiO2, not recorded (taken as room air)"


def test_nothing_is_shown_before_hour_24_and_it_comes_without_new_data(admit, monkeypatch):
    patient = admit(hours=23.99)
    ward_score()
    awaited = current(patient)
    assert (awaited.risk, awaited.is_awaited) == (None, True)
    assert Snapshot.objects.get().due_at == awaited.moment == patient.admitted_at + timedelta(hours=24)

    monkeypatch.setattr(timezone, "now", lambda: awaited.moment + timedelta(seconds=1))
    ward_score()
    assert current(patient).risk is not None


@pytest.mark.parametrize(
    ("patient", "reason"),
    [
        ({"age": None}, "Age is not recorded."),
        ({"age": 6}, "This model is not for patients under 15."),
        ({"values": {"heart_rate": 80}}, "Too little was measured. Missing: "),
    ],
)
def test_a_risk_without_its_required_inputs_is_unknown(admit, patient, reason):
    admitted = admit(**patient)
    ward_score()
    assert current(admitted).risk is None
    assert current(admitted).reason.startswith(reason)


def test_a_patient_who_left_early_never_gets_a_first_day_risk(admit):
    patient = admit(charted=10, discharged_at=timezone.now() - timedelta(hours=19))
    ward_score()
    assert (current(patient).reason, current(patient).is_awaited) == ("Left the ICU before hour 24.", False)


def test_late_data_adds_a_prediction_and_later_data_does_not(admit, send):
    patient = admit()
    ward_score()
    shown = current(patient)

    send([], [reading("lactate", 9, 28, admitted=patient.admitted_at)])
    ward_score()
    assert current(patient) == shown

    send([], [reading("lactate", 9, 24, admitted=patient.admitted_at)])
    ward_score()
    assert current(patient).risk > shown.risk
    assert Prediction.objects.get(pk=shown.pk, is_current=False).risk == shown.risk


def test_data_that_lands_during_scoring_is_scored_too(admit, send, monkeypatch):
    patient, read = admit(), scoring.records_of

    def read_then_receive(stays):
        monkeypatch.undo()
        records = read(stays)
        send(
            [],
            [
                reading("lactate", 9, 29.9, admitted=patient.admitted_at),
                reading("crp", 9, 29, admitted=patient.admitted_at),
            ],
        )
        return records

    monkeypatch.setattr(scoring, "records_of", read_then_receive)
    ward_score()
    assert Snapshot.objects.get().observations["crp"]["value"] == 9


def test_one_stay_that_cannot_be_scored_does_not_stop_the_ward(admit):
    broken, sound = admit("broken"), admit("sound")
    broken.series.filter(variable="gcs").update(variable="not in the catalogue")
    ward_score()
    assert dict(Snapshot.objects.values_list("stay", "failed")) == {broken.pk: True, sound.pk: False}
    assert current(sound).risk is not None


def test_the_units_usual_rate_needs_enough_known_outcomes(send, unit):
    past = {"hospital": unit.hospital.name, "unit": unit.name, "discharged_at": at(30)}
    send(
        [
            stay(str(number), hospital_death=number < 8 if number < 40 else None, **past)
            for number in range(50)
        ]
    )
    assert rates_are_due()
    rates_update()
    assert UnitRate.objects.get(outcome="hospital-death-24h").rate == 8 / 40
    assert UnitRate.objects.get(outcome="one-year-death").rate is None
    assert not rates_are_due()


def test_a_feed_that_never_rests_starves_neither_silent_beds_nor_past_stays(admit, send):
    busy, silent = admit("busy"), admit("silent")
    ward_score()
    Snapshot.objects.filter(stay=silent).update(due_at=timezone.now())
    past = admit("past", discharged_at=timezone.now())
    send([], [reading("lactate", 9, 28, stay_id="busy", admitted=busy.admitted_at)])
    assert scoring.batch_score()
    assert set(Stay.objects.filter(snapshot__due_at__gt=timezone.now())) == {busy, silent, past}
    assert not scoring.batch_score()
