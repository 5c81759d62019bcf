from collections import Counter

import pytest

from ml.clinical.catalogue import VARIABLES, find_variable, name_key


def converted(name, value, unit):
    scale = VARIABLES[name].scales(unit)[0]
    return (value - scale.offset) / scale.divisor


@pytest.mark.parametrize(
    ("name", "value", "unit", "expected"),
    [
        ("temperature", 98.6, "[degF]", 37),
        ("temperature", 37, "Deg. C", 37),
        ("pao2", 10, "kPa", 75),
        ("mean_bp", 65, "mm[Hg]", 65),
        ("creatinine", 88.4, "μmol/l", 1),
        ("bilirubin", 34.2, "umol/L", 2),
        ("bun", 10, "mmol/L", 28),
        ("urea", 60, "mg/dL", 10),
        ("glucose", 10, "mmol/L", 180),
        ("lactate", 18, "mg/dL", 2),
        ("calcium", 2.5, "mmol/L", 10),
        ("magnesium", 1, "mmol/L", 2.43),
        ("phosphate", 1, "mmol/L", 3.1),
        ("hemoglobin", 6.2, "mmol/L", 10),
        ("cholesterol", 5, "mmol/L", 193),
        ("troponin_t", 14, "ng/L", 0.014),
        ("platelets", 150_000, "/mm3", 150),
        ("wbc", 9, "x10^9/L", 9),
        ("wbc", 9, "K/mcL", 9),
        ("alt", 1, "µkat/L", 60),
        ("alt", 40, "[IU]/L", 40),
        ("weight", 220, "[lb_av]", 99.8),
        ("height", 70, "Inch", 177.8),
        ("norepinephrine", 6, "mcg/kg/hour", 0.1),
        ("vasopressin", 2.4, "units/hr", 0.04),
        ("vasopressin", 2.4, "IU/h", 0.04),
        ("oxygen_flow", 2, "LPM", 2),
        ("heart_rate", 70, "{beats}/min", 70),
    ],
)
def test_conversions_give_the_textbook_values(name, value, unit, expected):
    assert converted(name, value, unit) == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    ("name", "unit"), [("creatinine", ""), ("norepinephrine", "mcg/min"), ("sodium", "kg")]
)
def test_a_unit_that_does_not_settle_the_scale_is_not_guessed(name, unit):
    assert VARIABLES[name].scales(unit) == []


def test_every_loinc_code_has_its_check_digit():
    for code in (code for entry in VARIABLES.values() for code in entry.loinc):
        digits = [int(digit) for digit in reversed(code.replace("-", ""))]
        assert (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0, code


def test_no_name_or_code_means_two_variables():
    keys = Counter(
        key for v in VARIABLES.values() for key in {*map(name_key, (v.name, v.label, *v.aliases)), *v.loinc}
    )
    assert [key for key, count in keys.items() if count > 1] == []
    assert find_variable("HEART-RATE") is find_variable("8867-4") is VARIABLES["heart_rate"]


@pytest.mark.parametrize(
    ("name", "value"), [("temperature", 29), ("sodium", 108), ("pao2", 35), ("platelets", 3)]
)
def test_limits_admit_the_sickest_patients(name, value):
    low, high = VARIABLES[name].limits
    assert low < value < high


def test_normal_ranges_lie_within_the_limits():
    for entry in VARIABLES.values():
        low, high = entry.normal or entry.limits
        assert entry.limits[0] <= low <= high <= entry.limits[1], entry.name
