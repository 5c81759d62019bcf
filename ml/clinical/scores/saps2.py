"""SAPS II."""

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Item, item
from ml.clinical.scores.readings.admission import (
    ADMISSION_TYPE,
    SURGICAL_FACTS,
    admission_level,
    gravest_condition,
)
from ml.clinical.scores.readings.breathing import ventilated_ratio_item
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.readings.urine import SCALED, urine_scaled_to_day
from ml.clinical.scores.score import Equation, Score

_DISEASES = {"metastatic_cancer": 1, "hematologic_malignancy": 2, "aids": 3}

SAPS2 = Score(
    "saps2",
    "SAPS II",
    "Le Gall et al., 1993",
    timing="first day",
    items=(
        item("age", "<40: 0, <60: 7, <70: 12, <75: 15, <80: 16, >=80: 18"),
        item("heart_rate", "<40: 11, <70: 2, <120: 0, <160: 4, >=160: 7"),
        item("systolic_bp", "<70: 13, <100: 5, <200: 0, >=200: 2"),
        item("temperature", "<39: 0, >=39: 3"),
        ventilated_ratio_item("<100: 11, <200: 9, >=200: 6"),
        Item(urine_scaled_to_day("<500: 11, <1000: 4, >=1000: 0"), notes=(SCALED,)),
        item("bun", "<28: 0, <84: 6, >=84: 10"),
        item("wbc", "<1: 12, <20: 0, >=20: 3"),
        item("potassium", "<3: 3, <5: 0, >=5: 3"),
        item("sodium", "<125: 5, <145: 0, >=145: 1"),
        item("bicarbonate", "<15: 6, <20: 3, >=20: 0"),
        item("bilirubin", "<4: 0, <6: 4, >=6: 9"),
        gcs_item("<=5: 26, <=8: 13, <=10: 7, <=13: 5, >13: 0"),
        Item(
            Criterion(
                Variable("chronic_disease", "Chronic disease", "patient"),
                {"none": 0, "metastatic cancer": 9, "haematological malignancy": 10, "AIDS": 17},
                lambda period: gravest_condition(period, _DISEASES),
                uses=tuple(_DISEASES),
            )
        ),
        Item(
            Criterion(
                ADMISSION_TYPE,
                {"scheduled surgery": 0, "medical": 6, "unscheduled surgery": 8},
                admission_level(
                    "admission_type", {"scheduled_surgical": 0, "medical": 1, "unscheduled_surgical": 2}
                ),
                uses=SURGICAL_FACTS,
            )
        ),
    ),
    equations=(Equation("Hospital death", -7.7631, 0.0737, log_slope=0.9971),),
    remark="Developed in adults, without burn, coronary care and cardiac surgery patients.",
)
