"""Which readings count: the rules that the published tables leave to whoever applies them."""

import pytest

from ml.clinical.scores.registry import SCORES
from tests.ml.clinical.scores.patients import hourly, item, records_of, sheet, total, view_of
from tests.support.charts import at

INTUBATED = {"gcs_eye": {3: 1}, "gcs_motor": {3: 1}}
CHARTED_AS_ONE = {**INTUBATED, "gcs_verbal": {3: 1}, "gcs_verbal_untestable": {3: 1}}


def test_worst_is_most_points_and_comes_with_its_time():
    line = item("oasis", "Temperature", temperature={2: 32, 5: 35, 9: 37})["lines"][0]
    assert (line["reading"], line["time"]) == ("35.0 °C", at(5).timestamp())
    assert line["bands"][line["band"]] == ["33.22 to <35.94", 4]


def test_of_equal_points_the_most_abnormal_is_shown():
    line = item("sirs", "Heart rate", heart_rate={1: 95, 2: 140, 3: 100})["lines"][0]
    assert line["reading"] == "140/min"


def test_a_reading_is_never_rounded_out_of_its_band():
    assert item("sofa", "Kidney", creatinine=1.196)["lines"][0]["reading"] == "1.196 mg/dL"


@pytest.mark.parametrize(("hour", "points"), [(-0.01, 0), (0, 4), (24, 4), (24.01, 0), ((23, 25), 0)])
def test_the_first_day_runs_from_admission_to_what_is_known_at_hour_24(hour, points):
    assert total("sofa", platelets={hour: 3}) == points


def test_a_short_stay_does_not_reach_back_before_admission():
    assert total("sofa", hour=10, platelets={-2: 3}) == 0


def test_the_sickest_values_are_scored():
    assert total("apache2", temperature=29, sodium=108, pao2=35, fio2=0.21) == 12


def test_now_takes_the_latest_value_until_it_is_stale():
    pulses = {1: 140, 2: 100}
    assert total("news2", hour=6, now=True, heart_rate=pulses) == 1
    assert item("news2", "Heart rate", hour=6.1, now=True, heart_rate=pulses)["missing"]


def test_nothing_measured_is_no_score_rather_than_zero():
    assert sheet("sofa", norepinephrine=0, respiratory_ecmo=0)["total"] is None
    assert item("sofa2", "Respiration", respiratory_ecmo=0)["missing"]


@pytest.mark.parametrize(
    ("patient", "grade"),
    [
        ({}, "Low risk"),
        ({"temperature": {}}, ""),
        ({"heart_rate": 120, "respiratory_rate": 22}, "Low risk"),
        ({"heart_rate": 135}, "Low to medium risk"),
        ({"heart_rate": 135, "respiratory_rate": 22}, "Medium risk"),
        ({"heart_rate": 135, "respiratory_rate": 22, "oxygen_support": 1, "temperature": {}}, "High risk"),
    ],
)
def test_an_incomplete_total_can_alarm_but_never_reassure(patient, grade):
    well = {"respiratory_rate": 14, "spo2": 98, "oxygen_support": 0, "systolic_bp": 120, "heart_rate": 70}
    assert sheet("news2", 2, True, **{**well, "gcs": 15, "temperature": 37, **patient})["grade"] == grade


@pytest.mark.parametrize("under_sedation", [INTUBATED, CHARTED_AS_ONE, {"gcs_verbal": {3: 1}, **INTUBATED}])
@pytest.mark.parametrize(("hour", "now"), [(24, False), (72, False), (72, True)])
@pytest.mark.parametrize("key", ["sofa", "sofa2"])
def test_sedation_keeps_the_gcs_from_before_it(key, hour, now, under_sedation):
    brain = item(key, "Brain", hour, now, gcs={-1: 14}, sedated={2: 1}, **under_sedation)
    assert (brain["points"], brain["lines"][0]["time"]) == (1, at(-1).timestamp())


@pytest.mark.parametrize("patient", [{"sedated": 1, "gcs": {3: 3}}, INTUBATED, CHARTED_AS_ONE])
def test_without_an_earlier_gcs_the_brain_is_not_assessable(patient):
    brain = item("sofa", "Brain", **patient)
    assert (brain["points"], brain["missing"]) == (0, True)
    assert "not assessable" in brain["notes"][0]


def test_gcs_counts_again_once_sedation_has_stopped():
    assert total("sofa", gcs={1: 15, 5: 3, 12: 10}, sedated={2: 1, 10: 0}) == 2


def test_sofa2_falls_back_on_the_motor_score_of_an_unsedated_intubated_patient():
    assert total("sofa2", **CHARTED_AS_ONE) == 4


def test_a_gas_is_read_against_the_fio2_and_ventilation_of_its_own_time():
    patient = {"fio2": {1: 1, 6: 0.4}, "ventilated": {4: 1}}
    assert total("sofa", pao2={2: 90}, **patient) == 2
    assert total("sofa", pao2={5: 90}, **patient) == 4
    assert total("sofa", pao2={7: 100}, **patient) == 2
    assert total("saps2", pao2={2: 90}, **patient) == 0
    assert "no blood gas" in item("saps2", "PaO2/FiO2", pao2={2: 90}, **patient)["notes"][0]


@pytest.mark.parametrize(
    "patient",
    [{}, {"fio2": {9: 0.5}}, {"fio2": 0.6, "oxygen_support": {1: 4, 5: 1}}, {"oxygen_support": {1: 0, 5: 1}}],
)
def test_a_gas_with_no_fio2_in_force_is_missing(patient):
    for key, label in (("sofa", "Respiration"), ("apache2", "Oxygenation")):
        lungs = item(key, label, pao2={8: 60}, paco2={8: 40}, **patient)
        assert lungs["missing"]
        assert "not the FiO2" in lungs["notes"][0]


def test_an_fio2_charted_with_the_mask_stays_in_force():
    assert total("sofa", pao2={8: 100}, fio2={4.9: 0.4}, oxygen_support={1: 4, 5: 1, 7: 1}) == 2


@pytest.mark.parametrize(
    ("rates", "points"),
    [
        ({2: 0.3, 2.9: 0}, 0),
        ({2: 0.3, 3: 0}, 4),
        ({2: 0.3, 2.6: 0, 5: 0.3, 5.6: 0}, 0),
        ({2: 0.3, 2.6: [0, 0.05], 3.2: 0}, 4),
        ({23.5: 0.3}, 0),
        ({-5: 0.3, -1: 0.05}, 3),
        ({-5: 0.3, 0: 0}, 0),
    ],
)
def test_an_infusion_counts_once_it_has_run_for_an_hour(rates, points):
    assert total("sofa", norepinephrine=rates) == points


def test_sofa2_adds_only_drugs_that_run_together():
    assert total("sofa2", norepinephrine={1: 0.15, 5: 0}, epinephrine={6: 0.15}) == 2
    assert total("sofa2", norepinephrine={1: 0.15, 5: 0}, epinephrine={3: 0.15}) == 3
    assert total("sofa2", norepinephrine={1: 0.3, 5: 0}, vasopressin={6: 0.03}) == 3


def test_dialysis_counts_between_sessions():
    assert [total("sofa2", hour, True, dialysis={1: 1, 5: 0}) for hour in (50, 80)] == [4, 0]


def test_urine_is_scaled_or_left_out_in_a_short_stay_as_each_score_says():
    totals = {key: total(key, 12, urine_output=hourly(30, 12)) for key in ("saps2", "lods", "oasis", "sofa")}
    assert totals == {"saps2": 4, "lods": 3, "oasis": 5, "sofa": 0}
    assert item("saps2", "Urine output", 1, urine_output=500)["missing"]


def test_no_urine_entry_is_unknown_but_an_entry_of_zero_is_anuria():
    assert item("saps2", "Urine output")["missing"]
    assert total("saps2", urine_output=hourly(0)) == 11


def test_bladder_irrigant_is_not_urine():
    assert total("saps2", irrigant_in=3000, irrigant_out={5: 3800}) == 4
    assert item("saps2", "Urine output", irrigant_in={5: 3000}, urine_output=100)["missing"]


@pytest.mark.parametrize("key", ["sofa", "sofa2"])
@pytest.mark.parametrize("entries", [{71: 50, 72: 50}, hourly(80, 50)])
def test_a_urine_chart_begun_late_or_given_up_is_not_oliguria(key, entries):
    assert total(key, 72, True, urine_output=entries, weight=80) == 0
    assert total(key, 72, urine_output=entries, weight=80) == 0


def test_the_kidney_is_incomplete_without_urine_once_a_day_has_passed():
    assert [item("sofa", "Kidney", hour, creatinine=1)["complete"] for hour in (23, 24)] == [True, False]


def test_oliguria_counts_on_later_days():
    assert total("sofa", 72, True, urine_output=hourly(5, 72)) == 4


def test_a_corrected_history_replaces_the_first_entry():
    assert total("saps2", aids={1: 1, 2: 0}) == 0


def test_what_a_dataset_lacks_is_named():
    records = records_of({"mean_bp": 60, "gcs": 15, "creatinine": 1, "urine_output": 900}, {"platelets": 90})
    measured = SCORES["sofa"].evaluate(view_of(records)).measured
    assert SCORES["sofa"].lacking(measured) == [
        "Respiration",
        "Liver",
        "Circulation (Dopamine, Dobutamine, Epinephrine, Norepinephrine)",
    ]
