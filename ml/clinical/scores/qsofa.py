"""Quick SOFA."""

from ml.clinical.scores.items import item
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.score import Grade, Score

QSOFA = Score(
    "qsofa",
    "qSOFA",
    "Sepsis-3, 2016",
    timing="any day",
    items=(
        item("respiratory_rate", "<22: 0, >=22: 1"),
        item("systolic_bp", "<=100: 1, >100: 0"),
        gcs_item("<15: 1, >=15: 0"),
    ),
    grades=(Grade("Positive", 2, "warning"), Grade("Negative", 0)),
    remark="Meant for use outside the ICU. Any GCS under 15 counts as an altered mental state.",
)
