from datetime import timedelta

import pytest

from ml.errors import InputError
from ml.sources.files import SourceFile
from tests.ml.sources.mimic.made_up import ADMISSION, CAREVUE_ICU, ICU, STAY, iii, iv
from tests.support.databases import deliver

PATIENT = {"gender": "F", "anchor_age": 60, "anchor_year": 2147}


def test_the_stays_table_alone_leaves_outcomes_unknown():
    assert deliver(ICU).facts("stay_id", "unit", "hospital_death", "followed_until", "discharged_to") == [
        ("3", "MICU", None, None, None)
    ]


@pytest.mark.parametrize(("anchor_age", "age"), [(60, 63), (91, 90)])
def test_age_counts_the_years_since_the_anchor(anchor_age, age):
    assert deliver(ICU, iv("patients", PATIENT | {"anchor_age": anchor_age})).facts("age") == [(age,)]


@pytest.mark.parametrize(("born", "age"), [("2100-06-28", 50), ("2100-06-29", 49), ("1850-06-28", 90)])
def test_age_is_completed_years_and_a_masked_one_is_90(born, age):
    assert deliver(CAREVUE_ICU, iii("patients", {"dob": born})).facts("age") == [(age,)]


@pytest.mark.parametrize(("system", "days"), [("carevue", 1460), ("metavision", 90)])
@pytest.mark.parametrize("dod", ["", "2151-01-20"])
def test_follow_up_is_what_the_system_guarantees_whatever_the_outcome(system, days, dod):
    longer_followed = STAY | {"dbsource": "carevue", "subject_id": 8, "hadm_id": 8, "icustay_id": 8}
    (left, followed), _ = deliver(
        iii("icustays", STAY | {"dbsource": system}, longer_followed),
        iii("patients", {"dod": dod}, {"subject_id": 8}),
        iii("admissions", ADMISSION, ADMISSION | {"subject_id": 8, "hadm_id": 8}),
    ).facts("hospital_discharged_at", "followed_until")
    assert followed - left == timedelta(days=days)


def test_a_death_with_only_a_date_comes_after_that_days_discharge():
    files = (
        ICU,
        iv("patients", PATIENT | {"dod": "2150-07-02"}),
        iv("admissions", ADMISSION | {"dischtime": 100}),
    )
    [(left, died, in_hospital)] = deliver(*files).facts("discharged_at", "died_at", "hospital_death")
    assert left.date() == died.date()
    assert left < died
    assert not in_hospital


@pytest.mark.parametrize(
    ("admission", "next_unit", "destination"),
    [
        ({}, "Medicine", "ward"),
        ({}, "Neuro Stepdown", "step_down"),
        ({}, "Coronary Care Unit (CCU)", "icu"),
        ({"hospital_expire_flag": 1, "deathtime": 200}, "Medicine", "ward"),
        ({"hospital_expire_flag": 1, "deathtime": 97, "dischtime": 97}, None, "died"),
        ({"discharge_location": "REHAB"}, None, "home"),
        ({"discharge_location": "ACUTE HOSPITAL"}, None, "other_hospital"),
    ],
)
def test_origin_and_destination_come_from_the_neighbouring_transfers(admission, next_unit, destination):
    transfers = iv(
        "transfers",
        {"eventtype": "ED", "careunit": "Emergency Department", "intime": -9},
        {"eventtype": "admit", "careunit": "MICU", "intime": 0},
        {"eventtype": "transfer" if next_unit else "discharge", "careunit": next_unit, "intime": 100},
    )
    delivered = deliver(ICU, iv("admissions", ADMISSION | admission), transfers)
    assert delivered.facts("admitted_from", "discharged_to") == [("emergency", destination)]


@pytest.mark.parametrize(
    ("booking", "service", "expected"),
    [
        ("ELECTIVE", "CSURG", ["scheduled_surgical", "unscheduled_surgical"]),
        ("URGENT", "ORTHO", ["unscheduled_surgical", "unscheduled_surgical"]),
        ("ELECTIVE", "MED", ["medical", "unscheduled_surgical"]),
    ],
)
def test_admission_type_uses_the_service_in_charge_on_arrival(booking, service, expected):
    delivered = deliver(
        iv("icustays", STAY, STAY | {"stay_id": 4, "intime": 150, "outtime": 170}),
        iv("admissions", ADMISSION | {"admission_type": booking}),
        iv(
            "services",
            {"transfertime": -5, "curr_service": service},
            {"transfertime": 3, "curr_service": "SURG"},
        ),
    )
    assert [kind for (kind,) in delivered.facts("admission_type")] == expected


def test_ready_to_leave_is_the_callout_that_was_honoured():
    callouts = (
        {"callout_outcome": "Discharged", "createtime": 90},
        {"callout_outcome": "Cancelled", "createtime": 95},
    )
    [(ready, left)] = deliver(CAREVUE_ICU, iii("callouts", *callouts)).facts(
        "ready_to_leave_at", "discharged_at"
    )
    assert left - ready == timedelta(hours=10)


def test_a_damaged_admission_is_refused_rather_than_read_as_survival():
    with pytest.raises(InputError, match=r"admissions\.csv, line 2: deathtime is not written like"):
        deliver(ICU, iv("admissions", ADMISSION | {"deathtime": "02/07/2150"}))
    whole = iv("admissions", ADMISSION).read()
    with pytest.raises(InputError, match=r"cut\.csv, line 2"):
        deliver(ICU, SourceFile("cut.csv", whole[:-12]))


def test_billing_codes_reach_every_stay_of_their_admission_without_a_time():
    stays = deliver(iv("icustays", STAY, STAY | {"stay_id": 4, "intime": 150, "outtime": 170}))
    delivered = deliver(
        iv(
            "diagnoses",
            {"icd_code": "0389", "icd_version": 9},
            {"hadm_id": 9, "icd_code": "I10", "icd_version": 10},
        ),
        iv("procedure_codes", {"icd_code": "5A1955Z", "icd_version": 10}),
        after=stays,
    )
    assert sorted(delivered.records.diagnoses.rows()) == [
        (stay, *code, None) for stay in "34" for code in [("icd10_procedure", "5A1955Z"), ("icd9", "0389")]
    ]
    assert delivered.ledger.diagnoses.unmapped == 1


def test_third_edition_procedures_are_never_taken_for_diagnoses():
    codes = [
        iii("codes", {"icd9_code": "9670"}, name=f"{name}_ICD.csv") for name in ("DIAGNOSES", "PROCEDURES")
    ]
    assert sorted(deliver(CAREVUE_ICU, *codes).records.diagnoses["system"]) == ["icd9", "icd9_procedure"]
    with pytest.raises(InputError, match="could hold diagnoses or procedures"):
        deliver(CAREVUE_ICU, iii("codes", {"icd9_code": "9670"}))
