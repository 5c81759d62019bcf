"""The National Early Warning Score 2. Upper limits are inclusive, so 36.05 °C is in the band of 36.1."""

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Item, item, readings_of, where
from ml.clinical.scores.period import Mask, Period
from ml.clinical.scores.readings.breathing import OXYGEN, on_oxygen, supplemental_oxygen
from ml.clinical.scores.readings.consciousness import GCS_NOTES, acvpu, coma_scale, gcs
from ml.clinical.scores.score import Grade, Score
from ml.features.series import Series


def _on_scale_2(period: Period, readings: Series) -> Mask:
    return period.flagged("hypercapnic_target")[readings.row]


def _has_acvpu(period: Period, readings: Series) -> Mask:
    return period.has(acvpu(period))[readings.row]


_scale_2 = where(readings_of("spo2"), _on_scale_2)

NEWS2 = Score(
    "news2",
    "NEWS2",
    "Royal College of Physicians, 2017",
    timing="any day",
    items=(
        item("respiratory_rate", "<=8: 3, <=11: 1, <=20: 0, <=24: 2, >24: 3"),
        Item(
            Criterion(
                "spo2",
                "<=91: 3, <=93: 2, <=95: 1, >95: 0",
                where(readings_of("spo2"), _on_scale_2, False),
                when="scale 1",
            ),
            Criterion(
                "spo2",
                "<=83: 3, <=85: 2, <=87: 1, >87: 0",
                where(_scale_2, on_oxygen, False),
                when="scale 2, on air",
                uses=("hypercapnic_target",),
            ),
            Criterion(
                "spo2",
                "<=83: 3, <=85: 2, <=87: 1, <=92: 0, <=94: 1, <=96: 2, >96: 3",
                where(_scale_2, on_oxygen),
                when="scale 2, on oxygen",
            ),
        ),
        Item(
            Criterion(
                OXYGEN,
                {"no": 0, "yes": 2},
                supplemental_oxygen,
                uses=("oxygen_support", "ventilated", "fio2"),
            )
        ),
        item("systolic_bp", "<=90: 3, <=100: 2, <=110: 1, <=219: 0, >219: 3"),
        item("heart_rate", "<=40: 3, <=50: 1, <=90: 0, <=110: 1, <=130: 2, >130: 3"),
        Item(
            Criterion(
                Variable("acvpu", "ACVPU", "neurological"),
                {"alert": 0, "newly confused or not alert": 3},
                acvpu,
                when="if recorded",
                uses=("confusion",),
            ),
            coma_scale("<15: 3, >=15: 0", read=where(gcs, _has_acvpu, False), when="otherwise"),
            label="Consciousness",
            notes=GCS_NOTES,
        ),
        item("temperature", "<=35: 3, <=36: 1, <=38: 0, <=39: 1, >39: 2"),
    ),
    grades=(
        Grade("High risk", 7, "danger"),
        Grade("Medium risk", 5, "warning"),
        Grade("Low to medium risk", 3, "warning", item=3),
        Grade("Low risk", 0),
    ),
    remark="Scale 2 applies only once a hypercapnic target is set. Not for pregnancy or under 16.",
)
