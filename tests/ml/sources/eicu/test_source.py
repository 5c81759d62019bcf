from datetime import time, timedelta

import polars as pl
import pytest

from tests.support.databases import deliver, open_database, table

PATIENT = (
    "patientunitstayid patienthealthsystemstayid gender age hospitalid wardid admissionheight "
    "hospitaladmittime24 hospitaladmitoffset hospitaldischargeoffset hospitaldischargestatus unittype "
    "unitadmitsource unitvisitnumber unitstaytype admissionweight unitdischargeoffset "
    "unitdischargelocation unitdischargestatus uniquepid"
)
HEADERS = {
    "vitalperiodic": "observationoffset temperature sao2 heartrate respiration cvp etco2 systemicsystolic "
    "systemicdiastolic systemicmean pasystolic padiastolic pamean st1 st2 st3 icp",
    "nursingchart": "nursingchartoffset nursingchartentryoffset nursingchartcelltypevallabel "
    "nursingchartcelltypevalname nursingchartvalue",
    "lab": "labresultoffset labresultrevisedoffset labname labresult labresulttext",
    "infusiondrug": "infusionoffset drugname drugrate patientweight",
    "treatment": "treatmentoffset treatmentstring",
    "cplgeneral": "cplitemoffset cplgroup cplitemvalue",
    "respcare": "respcarestatusoffset airwaytype ventstartoffset priorventendoffset",
    "intakeoutput": "intakeoutputoffset intakeoutputentryoffset cellpath cellvaluenumeric",
    "diagnosis": "diagnosisoffset diagnosisstring icd9code",
    "pasthistory": "pasthistoryoffset pasthistoryenteredoffset pasthistorypath",
}
STAY = {
    "patientunitstayid": 1,
    "patienthealthsystemstayid": 10,
    "uniquepid": "p",
    "hospitalid": 7,
    "wardid": 85,
    "unittype": "MICU",
    "unitstaytype": "admit",
    "admissionweight": 80,
    "hospitaladmittime24": "22:30:00",
    "hospitaladmitoffset": -120,
    "unitdischargeoffset": 3000,
    "hospitaldischargeoffset": 9000,
    "hospitaldischargestatus": "Alive",
}


def patients(*changes):
    return table(PATIENT, *changes, **STAY)


def events(kind, *rows):
    names = HEADERS[kind].split()
    cells = (dict(zip(names, row, strict=False)) for row in rows)
    return table(f"{kind}id patientunitstayid {HEADERS[kind]}", *cells, name=kind, patientunitstayid=1)


ICU = patients({})


def test_an_admission_is_one_timeline_with_true_times_of_day():
    step_down = {"patientunitstayid": 2, "hospitaladmitoffset": -3120, "unitstaytype": "stepdown/other"}
    back = {"patientunitstayid": 3, "hospitaladmitoffset": -7000, "unitstaytype": "readmit", "age": "> 89"}
    first, second, third = deliver(patients({}, step_down, back)).facts(
        "admitted_at", "discharged_at", "unit", "age"
    )
    assert first[0].time() == time(0, 30)
    assert (second[0] - first[1], third[0] - second[1]) == (timedelta(0), timedelta(minutes=880))
    assert [stay[2] for stay in (first, second, third)] == [
        "Ward 85 MICU",
        "Ward 85 MICU (step-down)",
        "Ward 85 MICU",
    ]
    assert third[3] == 90


def test_admissions_are_kept_apart_with_the_fatal_one_last_and_no_follow_up():
    other = {"patientunitstayid": 2, "patienthealthsystemstayid": 11}
    delivered = deliver(patients({"hospitaldischargestatus": "Expired"}, other))
    (fatal,), (survived,) = delivered.facts("admitted_at")
    assert fatal - survived == timedelta(days=365)
    assert delivered.facts("hospital_death", "followed_until") == [(True, None), (False, None)]


@pytest.mark.parametrize(
    ("status", "expected"), [("Expired", (True, "died")), ("", (True, "died")), ("Alive", (None, None))]
)
def test_a_death_that_the_hospital_contradicts_is_unknown(status, expected):
    stay = {
        "unitdischargestatus": "Expired",
        "unitdischargelocation": "Death",
        "hospitaldischargestatus": status,
    }
    assert deliver(patients(stay)).facts("hospital_death", "discharged_to") == [expected]


def test_monitor_rows_may_come_later_and_every_cell_is_counted():
    delivered = deliver(
        events("vitalperiodic", (30, 98.6, 97, 80, None, 9), (60, None, None, "x")), after=deliver(ICU)
    )
    assert [delivered.series(name) for name in ("temperature", "spo2", "heart_rate")] == [
        [(0.5, v)] for v in (37, 97, 80)
    ]
    assert (delivered.ledger.unmapped, delivered.ledger.measurements.set_aside) == ({"cvp": 1}, 1)


def test_nurses_charting_is_known_when_entered():
    delivered = deliver(
        ICU,
        events(
            "nursingchart",
            (60, 90, "Glasgow coma score", "GCS Total", 9),
            (60, 60, "Non-Invasive BP", "Non-Invasive BP Mean", 70),
            (60, 60, "Temperature", "Temperature (C)", 37),
            (60, 60, "Temperature", "Temperature (F)", 98.6),
        ),
    )
    assert delivered.series("gcs", "hour", "known", "value") == [(1, 1.5, 9)]
    assert (delivered.series("mean_bp"), delivered.series("temperature")) == ([(1, 70)], [(1, 37)])


def test_oxygen_devices_are_read_from_free_text():
    levels = {
        "ventilator": 4,
        "BiPAP/CPAP": 3,
        "HFNC": 2,
        "High flow nasal cannula": 2,
        "venturi mask": 1,
        "nc": 1,
        "RA": 0,
    }
    rows = (
        (60 * n, 0, "O2 Admin Device", "O2 Admin Device", device)
        for n, device in enumerate([*levels, "other"])
    )
    assert deliver(ICU, events("nursingchart", *rows)).series("oxygen_support") == list(
        enumerate(levels.values())
    )


def test_laboratory_results():
    delivered = deliver(
        ICU,
        events(
            "lab",
            (60, 120, "total bilirubin", None, "<0.2"),
            (60, 60, "Base Deficit", 4, "4"),
            (60, 60, "ionized calcium", 1.1, "1.1"),
            (120, 120, "ionized calcium", 4.008, "4.008"),
        ),
    )
    assert delivered.series("bilirubin", "known", "value") == [(2, 0.2)]
    assert delivered.series("base_excess") == [(1, -4)]
    assert delivered.series("ionized_calcium") == [(1, 1.1), (2, 1)]


def test_a_charted_dose_replaces_the_treatment_lists_bare_mention():
    delivered = deliver(
        ICU,
        events("treatment", (0, "cardiovascular|shock|vasopressors")),
        events("infusiondrug", (60, "Norepinephrine (mcg/min)", 8), (120, "Norepinephrine (mcg/min)", "OFF")),
    )
    assert delivered.series("norepinephrine") == [(1, 0.1), (2, 0)]
    assert delivered.series("vasopressor") == [(0, 1), (1, 0), (2, 0)]
    assert delivered.series("epinephrine") == []


@pytest.mark.parametrize(("drug", "rate"), [("Norepinephrine (ml/hr)", 12), ("Vasopressin (units/min)", 2.4)])
def test_a_dose_that_cannot_be_known_is_still_a_vasopressor(drug, rate):
    delivered = deliver(ICU, events("infusiondrug", (60, drug, rate)))
    assert delivered.series("vasopressor") == [(1, 1), (7, 0)]
    assert delivered.series("norepinephrine") == delivered.series("vasopressin") == []


def test_ventilation_is_dated_by_when_it_was_written_down():
    delivered = deliver(
        ICU,
        events("cplgeneral", (0, "Ventilation", "Spontaneous - adequate"), (60, "Care Limitation", "No CPR")),
        events("respcare", (120, None, -120, 0), (600, None, 0, 360)),
    )
    assert delivered.series("ventilated") == [(0, 0), (2, 1), (10, 0)]
    assert delivered.series("oxygen_support") == [(2, 4), (10, 1)]
    assert delivered.series("treatment_limit") == [(1, 1)]


def test_urine_is_volumes_not_counts():
    paths = (
        f"flowsheet|Flowsheet Cell Labels|I&O|Output (ml)|{name}"
        for name in ("Urine", "Nephrostomy", "Urine Count")
    )
    delivered = deliver(ICU, events("intakeoutput", *((60, 60, path, 2) for path in paths)))
    assert delivered.series("urine_output") == [(1, 2), (1, 2)]


def test_problems_and_history_carry_the_time_they_were_recorded():
    delivered = deliver(
        ICU,
        events(
            "diagnosis",
            (60, "shock / hypotension|sepsis", "038.9, E87.2, E980.2"),
            (30, "shock / hypotension|signs and symptoms of sepsis (SIRS)", None),
        ),
        events("pasthistory", (0, 120, "Oncology (R)/Cancer/Metastases/none")),
    )
    codes = delivered.records.diagnoses
    assert sorted(codes.select("system", "code").rows()) == [
        ("icd10", "E872"),
        ("icd9", "0389"),
        ("icd9", "E9802"),
    ]
    assert set(codes["recorded_at"]) == {delivered.facts("admitted_at")[0][0] + timedelta(hours=1)}
    assert delivered.series("sepsis") == [(1, 1)]
    assert (delivered.series("malignancy", "known"), delivered.series("metastatic_cancer")) == ([(2,)], [])


@pytest.fixture
def demo(open_data):
    return open_database(open_data / "eicu-demo", open_data / "eicu-demo-extra" / "lab_subset.csv.gz")


def test_the_demos_stays_and_deaths_match_its_table(open_data, demo):
    theirs, ours = (
        pl.read_csv(open_data / "eicu-demo" / "patient.csv.gz", infer_schema=False),
        demo.records.stays,
    )
    assert (ours.height, ours["hospital"].n_unique()) == (theirs.height, theirs["hospitalid"].n_unique())
    assert ours["hospital_death"].sum() == (theirs["hospitaldischargestatus"] == "Expired").sum()


def test_first_day_ventilation_agrees_with_the_apache_record(open_data, demo):
    apache = pl.read_csv(open_data / "eicu-demo" / "apachePredVar.csv.gz", infer_schema=False)
    day = demo.timed().filter(pl.col("hour") <= 24, variable="ventilated")
    value, during = pl.col("value"), pl.col("hour") > 0
    ours = day.group_by("stay_id").agg(
        ours=pl.max_horizontal(value.filter(during).max(), value.filter(~during).last())
    )
    both = apache.join(ours, left_on="patientunitstayid", right_on="stay_id", how="left").fill_null(0)
    assert both.filter(oobintubday1="1")["ours"].mean() > 0.98
    assert both.filter(oobintubday1="0")["ours"].mean() < 0.03
