import math

import pytest

from ml.features.engine import Feature
from ml.models.explanation import describe


@pytest.mark.parametrize(
    ("feature", "value", "text"),
    [
        (Feature("urine_output", "total", 24), 410, "Urine output, 410 mL in 24 h"),
        (Feature("urine_output", "total", 6), 1250, "Urine output, 1,250 mL in hours 18–24"),
        (Feature("heart_rate", "mean", 24, 12), 101.6, "Heart rate, mean 102/min in hours 0–12"),
        (Feature("ph", "min", 24), 7.21, "Arterial pH, lowest 7.21"),
        (Feature("temperature", "variance", 24), 0.25, "Temperature, varied by ±0.5 °C"),
        (Feature("creatinine", "change", 24), -0.4, "Creatinine, down 0.4 mg/dL"),
        (Feature("lactate", "max", 24), math.nan, "Lactate, not measured"),
        (Feature("ventilated", "max", 24), 1, "Mechanical ventilation, yes"),
        (Feature("age"), 90, "Age, 90 or older"),
        (Feature("sex"), 0, "Sex, female"),
    ],
)
def test_features_are_put_in_clinical_words(feature, value, text):
    assert describe(feature, value, hours_in_icu=24) == text
