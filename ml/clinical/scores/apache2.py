"""APACHE II."""

import numpy as np

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Item, Note, item, readings_of, where
from ml.clinical.scores.period import Mask, Period
from ml.clinical.scores.readings.admission import SURGICAL_FACTS, gravest_condition
from ml.clinical.scores.readings.breathing import (
    GRADIENT,
    WITHOUT_FIO2,
    gradient_on_much_oxygen,
    pao2_on_little_oxygen,
)
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.score import Equation, Score
from ml.features.series import Series

_CONDITIONS = (
    "severe_organ_insufficiency",
    "cirrhosis",
    "chronic_dialysis",
    "immunosuppression",
    "aids",
    "hematologic_malignancy",
)


def _chronic_health(period: Period) -> Series:
    present = gravest_condition(period, dict.fromkeys(_CONDITIONS, 1))
    not_elective = period.view.fact("scheduled_surgical")[present.row] == 0
    return present.with_values(present.value * (1 + not_elective))


def _type_unknown(period: Period) -> Mask:
    chronic = _chronic_health(period)
    return period.has(chronic[chronic.value > 0]) & np.isnan(period.view.fact("scheduled_surgical"))


def _has_ph(period: Period, readings: Series) -> Mask:
    return period.has(period.readings("ph"))[readings.row]


def _in_renal_failure(period: Period, readings: Series) -> Mask:
    return period.flagged("acute_renal_failure")[readings.row]


APACHE2 = Score(
    "apache2",
    "APACHE II",
    "Knaus et al., 1985",
    timing="first day",
    items=(
        item("temperature", "<30: 4, <32: 3, <34: 2, <36: 1, <38.5: 0, <39: 1, <41: 3, >=41: 4"),
        item("mean_bp", "<50: 4, <70: 2, <110: 0, <130: 2, <160: 3, >=160: 4"),
        item("heart_rate", "<40: 4, <55: 3, <70: 2, <110: 0, <140: 2, <180: 3, >=180: 4"),
        item("respiratory_rate", "<6: 4, <10: 2, <12: 1, <25: 0, <35: 1, <50: 3, >=50: 4"),
        Item(
            Criterion(
                GRADIENT,
                "<200: 0, <350: 2, <500: 3, >=500: 4",
                gradient_on_much_oxygen,
                when="with FiO2 ≥0.5",
                uses=("fio2", "paco2"),
            ),
            Criterion(
                "pao2", "<55: 4, <=60: 3, <=70: 1, >70: 0", pao2_on_little_oxygen, when="with FiO2 <0.5"
            ),
            label="Oxygenation",
            notes=(WITHOUT_FIO2,),
        ),
        Item(
            Criterion(
                "ph", "<7.15: 4, <7.25: 3, <7.33: 2, <7.5: 0, <7.6: 1, <7.7: 3, >=7.7: 4", when="if measured"
            ),
            Criterion(
                "bicarbonate",
                "<15: 4, <18: 3, <22: 2, <32: 0, <41: 1, <52: 3, >=52: 4",
                where(readings_of("bicarbonate"), _has_ph, False),
                when="without a blood gas",
            ),
            label="Acid–base",
        ),
        item("sodium", "<111: 4, <120: 3, <130: 2, <150: 0, <155: 1, <160: 2, <180: 3, >=180: 4"),
        item("potassium", "<2.5: 4, <3: 2, <3.5: 1, <5.5: 0, <6: 1, <7: 3, >=7: 4"),
        Item(
            Criterion(
                "creatinine",
                "<0.6: 2, <1.5: 0, <2: 2, <3.5: 3, >=3.5: 4",
                where(readings_of("creatinine"), _in_renal_failure, False),
                when="with no acute renal failure on record",
            ),
            Criterion(
                "creatinine",
                "<0.6: 4, <1.5: 0, <2: 4, <3.5: 6, >=3.5: 8",
                where(readings_of("creatinine"), _in_renal_failure),
                when="in acute renal failure",
                uses=("acute_renal_failure",),
            ),
        ),
        item("hematocrit", "<20: 4, <30: 2, <46: 0, <50: 1, <60: 2, >=60: 4"),
        item("wbc", "<1: 4, <3: 2, <15: 0, <20: 1, <40: 2, >=40: 4"),
        gcs_item(", ".join(f"<={gcs}: {15 - gcs}" for gcs in range(3, 15)) + ", >14: 0"),
        item("age", "<45: 0, <55: 2, <65: 3, <75: 5, >=75: 6"),
        Item(
            Criterion(
                Variable("chronic_health", "Severe chronic illness", "patient"),
                {"none": 0, "present, elective surgery": 2, "present, other admission": 5},
                _chronic_health,
                uses=(*_CONDITIONS, *SURGICAL_FACTS),
            ),
            notes=(Note("The type of admission is not recorded, so the lower points count.", _type_unknown),),
        ),
    ),
    equations=(Equation("Hospital death, without diagnosis weight", -3.517, 0.146, emergency_surgery=0.603),),
    remark="Not developed for children, burns or coronary bypass patients.",
)
