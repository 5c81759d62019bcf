import pytest

from tests.ml.sources.fhir.builders import (
    SNOMED,
    at,
    bundle,
    concept,
    encounter,
    event,
    observation,
    patient,
    read,
    ref,
    visit,
)

ROUTE = [
    visit("Emergency department", -3, 0),
    visit("Medical ICU", 0, 48),
    visit("ICU step-down", 48, 96),
    visit("Surgical ICU", 96, 120),
]


def hospital(disposition=None, **more):
    outcome = {"hospitalization": {"dischargeDisposition": concept(disposition, "")}} if disposition else {}
    return encounter("h", -3, 120, **outcome, **more)


def test_a_hospital_encounter_gives_a_stay_for_each_time_in_an_icu():
    result = read(patient(), hospital("exp", location=ROUTE))
    assert result.stays(
        "stay_id", "admission_id", "unit", "admitted_from", "discharged_to", "admitted_at"
    ) == [
        ("h", "h", "Medical ICU", "emergency", "step_down", at(0)),
        ("h~2", "h", "Surgical ICU", "step_down", "died", at(96)),
    ]
    assert result.stays("hospital_death", "died_at", "hospital_admitted_at") == [(True, at(120), at(-3))] * 2


def test_icu_encounters_stand_in_for_the_hospital_encounter_they_are_part_of():
    icu = encounter("i", 0, 48, partOf=ref("Encounter/h"), type=[concept("305351004", SNOMED)])
    ward = encounter("w", 48, 120, "Ward 5", partOf=ref("Encounter/h"))
    result = read(patient(), hospital("home"), icu, ward)
    assert result.stays("stay_id", "admission_id", "discharged_to", "hospital_death") == [
        ("i", "h", "ward", False)
    ]


def test_beds_are_found_in_their_unit_and_a_move_between_them_is_one_stay():
    unit = {"resourceType": "Location", "id": "u", "name": "Box 4", "type": [concept("ICU", "")]}
    beds = [
        {"resourceType": "Location", "id": name, "name": name, "physicalType": concept("bd", "")}
        | {"partOf": ref("Location/u")}
        for name in "AB"
    ]
    moves = [
        visit("", 0, 5) | {"location": ref("Location/A")},
        visit("", 5) | {"location": ref("Location/B")},
    ]
    result = read(unit, *beds, encounter("e", 0, location=moves))
    assert result.stays("unit", "bed", "admitted_at", "discharged_at") == [("Box 4", "B", at(0), None)]


@pytest.mark.parametrize(
    ("facts", "died"),
    [
        ({}, False),
        ({"deceasedDateTime": "2024-03-06"}, True),
        ({"deceasedDateTime": "2024-09-01"}, False),
        ({"deceasedBoolean": True}, None),
    ],
)
def test_without_a_disposition_the_patient_gives_the_outcome(facts, died):
    assert read(patient(**facts), hospital(location=ROUTE[:2])).stays("hospital_death") == [(died,)]


def test_no_outcome_is_made_up_for_a_patient_still_in_hospital():
    assert read(patient(), encounter("e", 0, unit="MICU")).stays("hospital_death") == [(None,)]


def test_ward_and_cancelled_encounters_are_no_stays():
    icu, cancelled = encounter("i", 0, 9, "ITU"), encounter("c", 0, 9, "ITU", status="cancelled")
    result = read(icu, encounter("w", 20, 30, "Ventricular clinic"), cancelled)
    assert result.stays("stay_id") == [("i",)]
    assert result.set_aside == [(2, "Not a stay in intensive care")]


def test_an_export_that_marks_nothing_as_intensive_care_is_all_intensive_care():
    outpatient = encounter("o", 90, 91, **{"class": {"code": "AMB"}})
    assert read(patient(), encounter("e", 0, 48), outpatient).stays("stay_id") == [("e",)]


@pytest.mark.parametrize(
    "subject",
    [
        ref("urn:uuid:1111"),
        ref("https://ehr.example/fhir/Patient/p/_history/3"),
        ref("Patient?identifier=urn:mrn|555"),
        {"identifier": {"value": "555"}},
    ],
)
def test_references(subject):
    entry = {"fullUrl": "urn:uuid:1111", "resource": patient(identifier=[{"value": "555"}])}
    result = read(bundle(entry, encounter("e", 0, 9, "ICU", subject=subject), observation(subject=subject)))
    assert result.stays("patient_id", "sex") == [("p", "F")]
    assert result.values("heart_rate") == [(1, 80)]


@pytest.mark.parametrize(
    "named", [{}, {"encounter": ref("Encounter/h")}], ids=["patient", "hospital encounter"]
)
def test_results_find_their_stay_by_time(named):
    hours = (-24 * 30, -1, 10, 60, 100, 130)
    result = read(patient(), hospital(location=ROUTE), *(observation(hour=hour, **named) for hour in hours))
    placed = result.records.measurements.sort("time")["stay_id", "time"].rows()
    assert placed == [("h", at(-1)), ("h", at(10)), ("h~2", at(60)), ("h~2", at(100))]
    assert result.ledger.measurements.unmapped == 2


def test_a_result_that_names_two_patients_goes_to_neither():
    mixed = observation(subject=ref("Patient/q"), encounter=ref("Encounter/e"))
    result = read(patient(), patient("q"), encounter("e", 0, 9, "ICU"), mixed)
    assert result.set_aside == [(4, "Its subject and its encounter are different patients")]


def test_conditions():
    def condition(code, **more):
        return event("Condition", code=concept(code, "http://hl7.org/fhir/sid/icd-10-cm"), **more)

    result = read(
        patient(),
        hospital(location=ROUTE),
        condition("A41.9", encounter=ref("Encounter/h")),
        condition("N17.9", recordedDate="2024-03-04"),
        condition("I21.9", encounter=ref("Encounter/h"), verificationStatus=concept("refuted", "")),
    )
    assert sorted(result.records.diagnoses.rows()) == [
        ("h", "icd10", "A419", None),
        ("h~2", "icd10", "A419", None),
        # Once 4 March is over everywhere.
        ("h~2", "icd10", "N179", at(100)),
    ]
