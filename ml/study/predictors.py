"""The predictors of García-Gallo et al., Medicina Intensiva, as the feature engine computes them."""

from ml.features.engine import Feature
from ml.features.organs import SIGNS
from ml.learners.sgb import FACTS, SUMMARIES
from ml.outcomes.sepsis import CHARTED, LABORATORY

COMORBIDITIES = (
    "diabetes",
    "immunosuppression",
    "malignancy",
    "hematologic_malignancy",
    "metastatic_cancer",
    "heart_failure",
    "pulmonary_disease",
    "vascular_disease",
    "coronary_disease",
    "collagen_disease",
    "hypertension",
    "obesity",
    "alcohol_abuse",
    "drug_abuse",
    "malnutrition",
)


def all_predictors(hours: int) -> list[Feature]:
    return [
        *(Feature(name, statistic, hours) for name in LABORATORY + CHARTED for statistic in SUMMARIES),
        Feature("urine_output", "total", hours),
        *map(Feature, FACTS),
        Feature("gcs", "last", hours),
        *map(Feature, COMORBIDITIES),
        *(Feature(name, "max", hours) for name in (*SIGNS, "ventilated")),
    ]


def preset(hours: int) -> list[Feature]:
    """The 18 that both selections chose in the paper."""
    summaries = {
        "total": ("urine_output",),
        "max": ("ventilated", "bun", "bilirubin", "hemoglobin", "platelets", "systolic_bp", "temperature"),
        "min": ("temperature", "lactate", "glucose", "wbc"),
        "mean": ("lactate", "spo2"),
    }
    return [
        *map(Feature, ("age", "metastatic_cancer", "malignancy", "hypertension")),
        *(Feature(name, statistic, hours) for statistic, names in summaries.items() for name in names),
    ]
