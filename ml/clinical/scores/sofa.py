"""SOFA, as first published."""

from ml.clinical.scores.items import Criterion, Item, where
from ml.clinical.scores.readings.breathing import WITHOUT_FIO2, on_ventilation, pf_ratio, ventilated_ratio
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.readings.infusions import DOSE_NOT_STATED, infusion
from ml.clinical.scores.readings.urine import urine_over_full_day
from ml.clinical.scores.score import Score

SOFA = Score(
    "sofa",
    "SOFA",
    "Vincent et al., 1996",
    timing="any day",
    items=(
        Item(
            Criterion(
                "pf_ratio",
                "<100: 4, <200: 3, <300: 2, <400: 1, >=400: 0",
                ventilated_ratio,
                when="ventilated",
                uses=("ventilated",),
            ),
            Criterion(
                "pf_ratio",
                "<300: 2, <400: 1, >=400: 0",
                where(pf_ratio, on_ventilation, False),
                when="not ventilated",
            ),
            label="Respiration",
            notes=(WITHOUT_FIO2,),
        ),
        Item(Criterion("platelets", "<20: 4, <50: 3, <100: 2, <150: 1, >=150: 0"), label="Coagulation"),
        Item(Criterion("bilirubin", "<1.2: 0, <2: 1, <6: 2, <12: 3, >=12: 4"), label="Liver"),
        Item(
            Criterion("mean_bp", "<70: 1, >=70: 0"),
            infusion("dopamine", "<=0: 0, <=5: 2, <=15: 3, >15: 4"),
            infusion("dobutamine", "<=0: 0, >0: 2"),
            infusion("epinephrine", "<=0: 0, <=0.1: 3, >0.1: 4"),
            infusion("norepinephrine", "<=0: 0, <=0.1: 3, >0.1: 4"),
            label="Circulation",
            notes=(DOSE_NOT_STATED,),
        ),
        gcs_item("<=5: 4, <=9: 3, <=12: 2, <=14: 1, >14: 0", label="Brain"),
        Item(
            Criterion("creatinine", "<1.2: 0, <2: 1, <3.5: 2, <5: 3, >=5: 4"),
            urine_over_full_day("<200: 4, <500: 3, >=500: 0"),
            label="Kidney",
        ),
    ),
    remark="Invasive and non-invasive ventilation both count. A drug counts once it has run for an hour.",
)
