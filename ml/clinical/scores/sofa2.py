"""SOFA-2. Its limits are inclusive where SOFA's are not, and the two must not be mixed in one trend."""

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Item, treatment, where
from ml.clinical.scores.period import Period, held_until, positive
from ml.clinical.scores.readings import infusions
from ml.clinical.scores.readings.breathing import (
    SF_RATIO,
    WITHOUT_FIO2,
    on_advanced_support,
    pf_ratio,
    sf_ratio_without_gas,
)
from ml.clinical.scores.readings.consciousness import GCS_NOTES, coma_scale, motor_without_total
from ml.clinical.scores.readings.urine import rate_per_kilogram, urine_rate
from ml.clinical.scores.score import Score
from ml.features.series import HOUR, Series

# Intermittent dialysis scores on the days between sessions too.
_BETWEEN_SESSIONS = 72 * HOUR
_TOGETHER_HOURS = 24


def _on_renal_replacement(period: Period) -> Series:
    dialysis = period.view.series("dialysis")
    recent = dialysis[held_until(dialysis) > -_BETWEEN_SESSIONS]
    return positive(Series.merged(recent, period.readings("chronic_dialysis")))


def _needs_renal_replacement(period: Period) -> Series:
    series = [period.view.series(name) for name in ("creatinine", "potassium", "ph", "bicarbonate")]
    times = period.taken(Series.merged(*series), _TOGETHER_HOURS)
    creatinine, potassium, ph, bicarbonate = (values.at(times, _TOGETHER_HOURS) for values in series)
    failing = (creatinine > 1.2) | (rate_per_kilogram(period, 6).at(times, within_hours=6) < 0.3)
    deranged = (potassium >= 6) | ((ph <= 7.2) & (bicarbonate <= 12))
    return positive(times.with_values((failing & deranged).astype(float)))


_RESPIRATION = Item(
    Criterion(
        "pf_ratio",
        "<=75: 4, <=150: 3, <=225: 2, <=300: 1, >300: 0",
        where(pf_ratio, on_advanced_support),
        when="on advanced support",
        uses=("ventilated", "oxygen_support"),
    ),
    Criterion(
        "pf_ratio",
        "<=225: 2, <=300: 1, >300: 0",
        where(pf_ratio, on_advanced_support, False),
        when="without advanced support",
    ),
    Criterion(
        SF_RATIO,
        "<=120: 4, <=200: 3, <=250: 2, <=300: 1, >300: 0",
        where(sf_ratio_without_gas, on_advanced_support),
        when="no gas, SpO2 <98%, on advanced support",
        uses=("spo2", "fio2"),
    ),
    Criterion(
        SF_RATIO,
        "<=250: 2, <=300: 1, >300: 0",
        where(sf_ratio_without_gas, on_advanced_support, False),
        when="no gas, SpO2 <98%, without advanced support",
    ),
    treatment("respiratory_ecmo", 4),
    treatment("cardiac_ecmo", 4),
    label="Respiration",
    notes=(WITHOUT_FIO2,),
)

_CIRCULATION = Item(
    Criterion("mean_bp", "<70: 1, >=70: 0"),
    Criterion(
        infusions.CATECHOLAMINE_DOSE,
        "<=0: 0, <=0.2: 2, <=0.4: 3, >0.4: 4",
        where(infusions.catecholamine_dose, infusions.with_other_agent, False),
        when="alone",
        uses=infusions.CATECHOLAMINES,
    ),
    Criterion(
        infusions.CATECHOLAMINE_DOSE,
        "<=0.2: 3, >0.2: 4",
        where(infusions.catecholamine_dose, infusions.with_other_agent),
        when="with another agent",
    ),
    Criterion(
        "dopamine",
        "<=0: 0, <=20: 2, <=40: 3, >40: 4",
        infusions.dopamine_without_catecholamines,
        when="without those two",
    ),
    Criterion(
        infusions.OTHER_AGENT,
        {"no": 0, "yes": 2},
        infusions.other_agent,
        optional=True,
        uses=(*infusions.OTHER_AGENTS, "vasopressor"),
    ),
    treatment("mechanical_circulatory_support", 4),
    treatment("cardiac_ecmo", 4),
    label="Circulation",
    notes=(infusions.DOSE_NOT_STATED,),
)

_KIDNEY = Item(
    Criterion("creatinine", "<=1.2: 0, <=2: 1, <=3.5: 2, >3.5: 3"),
    urine_rate(6, "<0.5: 1, >=0.5: 0"),
    urine_rate(12, "<=0: 3, <0.5: 2, >=0.5: 0"),
    urine_rate(24, "<0.3: 3, >=0.3: 0"),
    Criterion(
        "dialysis", {"no": 0, "yes": 4}, _on_renal_replacement, optional=True, uses=("chronic_dialysis",)
    ),
    Criterion(
        Variable("needs_dialysis", "Meets the criteria for renal replacement", "support"),
        {"no": 0, "yes": 4},
        _needs_renal_replacement,
        optional=True,
        uses=("potassium", "ph", "bicarbonate"),
    ),
    label="Kidney",
)

SOFA2 = Score(
    "sofa2",
    "SOFA-2",
    "Ranzani et al., 2025",
    timing="any day",
    items=(
        Item(
            coma_scale("<=5: 4, <=8: 3, <=12: 2, <=14: 1, >14: 0", when="if it can be taken in full"),
            coma_scale(
                "<=2: 4, <=3: 3, <=4: 2, <=5: 1, >5: 0", "gcs_motor", motor_without_total, "otherwise"
            ),
            treatment("delirium_treatment", 1),
            label="Brain",
            notes=GCS_NOTES,
        ),
        _RESPIRATION,
        _CIRCULATION,
        Item(Criterion("bilirubin", "<=1.2: 0, <=3: 1, <=6: 2, <=12: 3, >12: 4"), label="Liver"),
        _KIDNEY,
        Item(Criterion("platelets", "<=50: 4, <=80: 3, <=100: 2, <=150: 1, >150: 0"), label="Haemostasis"),
    ),
    remark="Advanced support is high-flow oxygen or any ventilation. A drug counts after an hour.",
)
