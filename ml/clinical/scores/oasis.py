"""The Oxford Acute Severity of Illness Score. Its uneven rows are as published."""

from ml.clinical.scores.items import Criterion, Item, item, readings_of
from ml.clinical.scores.readings.admission import ADMISSION_TYPE
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.readings.urine import SCALED, urine_scaled_to_day
from ml.clinical.scores.score import Equation, Score

OASIS = Score(
    "oasis",
    "OASIS",
    "Johnson et al., 2013",
    timing="first day",
    items=(
        item("hours_before_icu", "<0.17: 5, <4.95: 3, <=24: 0, <=311.8: 2, >311.8: 1"),
        item("age", "<24: 0, <54: 3, <78: 6, <90: 9, >=90: 7"),
        gcs_item("<=7: 10, <=13: 4, <=14: 3, >14: 0"),
        item("heart_rate", "<33: 4, <89: 0, <107: 1, <=125: 3, >125: 6"),
        item("mean_bp", "<20.65: 4, <51: 3, <61.33: 2, <=143.44: 0, >143.44: 3"),
        item("respiratory_rate", "<6: 10, <13: 1, <23: 0, <31: 1, <45: 6, >=45: 9"),
        item("temperature", "<33.22: 3, <35.94: 4, <36.4: 2, <36.89: 0, <=39.88: 2, >39.88: 6"),
        Item(urine_scaled_to_day("<671: 10, <1427: 5, <2544: 1, <6897: 0, >=6897: 8"), notes=(SCALED,)),
        Item(Criterion("ventilated", {"no": 0, "yes": 9})),
        Item(
            Criterion(
                ADMISSION_TYPE,
                {"any other": 6, "elective surgery": 0},
                readings_of("scheduled_surgical"),
                uses=("scheduled_surgical",),
            )
        ),
    ),
    equations=(Equation("Hospital death", -6.1746, 0.1275), Equation("ICU death", -7.4225, 0.1434)),
)
