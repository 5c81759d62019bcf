"""Inputs that trip ICU software, each from a file."""

from datetime import timedelta

import pytest

from ml.errors import InputError
from ml.outcomes.registry import OUTCOMES
from tests.support.tables import ONE_STAY, long_table, read, utc


def test_temperature_scales():
    result = read(ONE_STAY, long_table("temperature,98.9,°C", "temperature,98.9,", "temperature,560,°F"))
    assert result.values("temperature") == [pytest.approx(37.2, abs=0.05)]
    assert result.ledger.assumed_units == {("temperature", "°F"): 1}
    assert [line for line, _ in result.reasons] == [2, 4]


def test_fio2_scales_mixed_in_one_column():
    result = read(ONE_STAY, long_table(*(f"fio2,{value}," for value in (0.4, 40, 1, 4, 1000))))
    assert result.values("fio2") == [0.4, 0.4, 1]
    assert result.set_aside["line"].to_list() == [5, 6]


def test_si_units_are_converted_and_never_guessed():
    assert read(ONE_STAY, long_table("creatinine,88,µmol/L")).values("creatinine") == [
        pytest.approx(1, abs=0.01)
    ]
    with pytest.raises(InputError, match=r"line 2: '88' for Creatinine has no unit.*look like µmol/L"):
        read(ONE_STAY, long_table("creatinine,88,"))


def test_masked_ages():
    rows = (f"{n},2024-03-01,{age}\n" for n, age in enumerate(["300", "> 89", "90+", "89", "NA", "61 years"]))
    assert read("stay_id,admitted_at,age\n" + "".join(rows)).stays("age") == [90, 90, 90, 89, None, 61]


def test_detection_limits():
    result = read(
        ONE_STAY, long_table("bilirubin,<0.1,mg/dL", 'bilirubin,"< 0,2",mg/dL', "platelets,<5,10^9/L")
    )
    assert (result.values("bilirubin"), result.values("platelets")) == ([0.1, 0.2], [5])


def test_the_sickest_values_are_kept():
    extremes = {"temperature": "29,°C", "sodium": "108,mmol/L", "pao2": "35,mmHg", "platelets": "3,10^9/L"}
    result = read(ONE_STAY, long_table(*(f"{name},{cell}" for name, cell in extremes.items())))
    assert [result.values(name) for name in extremes] == [[29], [108], [35], [3]]


def test_outcomes_as_text():
    words = ['"1"', "Yes", "Expired", "alive", "0.0", "", "unknown", "maybe"]
    rows = (f"{number},2024-03-01,{word}\n" for number, word in enumerate(words))
    result = read("stay_id,admitted_at,hospital_death\n" + "".join(rows))
    assert result.stays("hospital_death") == [True, True, True, False, False, None, None]
    assert result.reasons == [(9, "hospital_death must be one of yes, no")]


def test_missing_markers_are_not_values_or_patients_and_na_is_still_sodium():
    stays = "stay_id,patient_id,admitted_at\n1,NULL,2024-03-01\n2,NULL,2024-03-01\n"
    result = read(stays, long_table("NA,140,mmol/L", "hr,NA,", "hr,#N/A,"))
    assert result.stays("patient_id") == ["1", "2"]
    assert (result.values("sodium"), result.ledger.measurements.set_aside) == ([140], 2)


def test_one_unit_in_two_spellings_is_one_unit():
    stays = "stay_id,admitted_at,unit\n1,2024-03-01,MICU\n2,2024-03-01,micu\n3,2024-03-01,MICU\n"
    assert read(stays).stays("unit") == ["MICU"] * 3


def test_a_death_with_only_a_date_is_not_before_that_days_discharge():
    stays = """stay_id,admitted_at,discharged_at,discharged_to,died_at
1,2024-06-28 10:00,2024-06-30 07:58,died,2024-06-30
2,2024-06-28 10:00,2024-06-30 07:58,ward,2024-07-04
3,2024-06-28 10:00,2024-06-28,ward,
"""
    result = read(stays, time_zone="Europe/London")
    assert result.stays("died_at") == [utc(2024, 6, 30, 6, 58), utc(2024, 7, 3, 23), None]


def test_a_value_with_only_a_date_is_not_known_until_that_day_is_over():
    result = read(ONE_STAY, long_table("lactate,2,mmol/L", time="2024-03-02"))
    assert result.values("lactate", "available_at") == [utc(2024, 3, 3)]


def test_short_follow_up_leaves_the_year_unknown():
    stays = """stay_id,admitted_at,discharged_at,hospital_death,followed_until
1,2022-01-01,2022-01-05,0,2022-04-01
2,2022-01-01,2022-01-05,0,2023-04-01
"""
    cohort = OUTCOMES["one-year-death"].cohort(read(stays).records)
    assert cohort.sort("stay_id")["label"].to_list() == [None, 0]


@pytest.mark.parametrize(
    ("cell", "codes"), [('"038.9, 584.9"', ["0389", "5849"]), ("38.9", ["0389"]), ('"584,9"', ["5849"])]
)
def test_codes_keep_their_zeros(cell, codes):
    diagnoses = read(ONE_STAY, f"stay_id,system,code\n1,ICD-9,{cell}\n").records.diagnoses
    assert diagnoses.select("system", "code", "recorded_at").rows() == [
        ("icd9", code, None) for code in codes
    ]


def test_clock_changes():
    times = ["10-26 12:00", "10-27 12:00", "10-27 02:30", "10-27 02:30+01:00", "03-31 02:30"]
    rows = "".join(f"1,2024-{time},hr,80\n" for time in times)
    result = read(ONE_STAY, "stay_id,time,variable,value\n" + rows, time_zone="Europe/Paris")
    before, stated, after = result.values("heart_rate", "time")
    assert (after - before, stated) == (timedelta(hours=25), utc(2024, 10, 27, 1, 30))
    assert result.reasons == [
        (4, "time happened twice when the clocks went back; add its UTC offset"),
        (6, "time was skipped when the clocks went forward; check it or add its UTC offset"),
    ]
