from apps.patients.models import Stay, StayStatement
from tests.apps.feed.support import values
from tests.ml.sources.fhir.builders import (
    RXNORM,
    at,
    bundle,
    concept,
    encounter,
    event,
    observation,
    patient,
    period,
    quantity,
    ref,
    visit,
)

ICU = encounter("icu", 0, unit="Medical ICU", partOf=ref("Encounter/h"))


def test_a_stay_told_in_separate_messages(api):
    early = observation(id="o1")
    assert "No such stay" in api.post("fhir", early)["set_aside"][0]["reason"]
    api.post("fhir", bundle(patient(), ICU))
    assert api.post("fhir", early)["stored"] == 1
    api.post("fhir", ICU | {"period": period(0, 48), "status": "finished"})
    outcome = {"hospitalization": {"dischargeDisposition": concept("exp", "")}}
    api.post("fhir", encounter("h", -2, 90, location=[visit("Medical ICU", 0, 48)], **outcome))
    api.post("fhir", patient(deceasedDateTime="2024-03-05"))

    stay = Stay.objects.get()
    assert (stay.source_id, stay.age, stay.discharged_at, values(stay)) == ("icu", 73, at(48), [80])
    assert (stay.admission.died, stay.patient.died_at) == (True, at(90))


def test_repeating_the_patient_in_every_bundle_adds_nothing(api):
    for hour in (1, 2):
        account = api.post("fhir", bundle(patient(), ICU, observation(hour=hour), observation("0000-0")))
    assert (account["stored"], account["duplicates"], account["unmapped"]) == (
        1,
        1,
        [{"row": 4, "name": "(0000-0)"}],
    )
    assert StayStatement.objects.count() == 1


def test_amendments_and_retractions_in_any_order(api):
    api.post("fhir", ICU)
    api.post("fhir", observation(id="a", value=90, status="amended"))
    api.post("fhir", bundle(observation(id="a"), observation(id="b", value=70, hour=2)))
    api.post("fhir", event("Observation", id="b", status="entered-in-error", code=concept("8867-4")))
    assert values(Stay.objects.get()) == [90]


def test_an_infusion_starts_ends_and_is_taken_back(api):
    api.post("fhir", ICU)
    stay = Stay.objects.get()
    dose = {"dosage": {"rateQuantity": quantity(0.2, "ug/kg/min")}}
    given = event(
        "MedicationAdministration", id="m", medicationCodeableConcept=concept("7512", RXNORM), **dose
    )
    for status, end, expected in [
        ("in-progress", None, [0.2]),
        ("completed", 4, [0, 0.2]),
        ("entered-in-error", 4, []),
    ]:
        api.post("fhir", given | {"status": status, "effectivePeriod": period(1, end)})
        assert values(stay, "norepinephrine") == expected


def test_an_old_encounter_does_not_move_the_patient_back(api):
    api.post("fhir", ICU | {"location": [visit("Medical ICU", 0, 5), visit("Surgical ICU", 5)]})
    api.post("fhir", ICU)
    assert Stay.objects.get().unit.name == "Surgical ICU"


def test_conditions_are_known_from_now(api):
    api.post("fhir", bundle(ICU, event("Condition", code=concept("A41.9, N17.9", "icd-10"))))
    codes = Stay.objects.get().diagnoses.exclude(recorded_at=None).values_list("code", flat=True)
    assert sorted(codes) == ["A419", "N179"]


def test_a_ward_patient_never_reaches_the_board(api):
    assert "Not a stay in intensive care" in api.post("fhir", encounter("h", 0))["set_aside"][0]["reason"]
    assert not Stay.objects.exists()


def test_observations_can_name_a_stay_admitted_by_our_own_route(api, stay):
    named = {"subject": {"identifier": {"value": "PS1"}}, "effectiveDateTime": stay.admitted_at.isoformat()}
    api.post("fhir", observation(**named))
    assert values(stay) == [80]
