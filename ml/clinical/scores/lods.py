"""The Logistic Organ Dysfunction System."""

from ml.clinical.scores.items import Criterion, Item
from ml.clinical.scores.readings.breathing import ventilated_ratio_item
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.readings.urine import SCALED, urine_scaled_to_day
from ml.clinical.scores.score import Equation, Score

LODS = Score(
    "lods",
    "LODS",
    "Le Gall et al., 1996",
    timing="first day",
    items=(
        gcs_item("<=5: 5, <=8: 3, <=13: 1, >13: 0", label="Brain"),
        Item(
            Criterion("heart_rate", "<30: 5, <140: 0, >=140: 1"),
            Criterion("systolic_bp", "<40: 5, <70: 3, <90: 1, <240: 0, <270: 1, >=270: 3"),
            label="Circulation",
        ),
        Item(
            Criterion("bun", "<17: 0, <28: 1, <56: 3, >=56: 5"),
            Criterion("creatinine", "<1.2: 0, <1.6: 1, >=1.6: 3"),
            urine_scaled_to_day("<500: 5, <750: 3, <10000: 0, >=10000: 3"),
            label="Kidney",
            notes=(SCALED,),
        ),
        ventilated_ratio_item("<150: 3, >=150: 1", label="Lung"),
        Item(
            Criterion("wbc", "<1: 3, <2.5: 1, <50: 0, >=50: 1"),
            Criterion("platelets", "<50: 1, >=50: 0"),
            label="Blood",
        ),
        Item(
            Criterion("bilirubin", "<2: 0, >=2: 1"),
            Criterion(
                "prothrombin_time",
                "<=15: 0, >15: 1",
                when="against a control of 12 s",
                expected_after_hours=0,
            ),
            Criterion("prothrombin_activity", "<25: 1, >=25: 0", when="if reported so"),
            label="Liver",
        ),
    ),
    equations=(Equation("Hospital death", -3.4043, 0.4173),),
    remark="Developed in adults, without burn, coronary care and cardiac surgery patients.",
)
