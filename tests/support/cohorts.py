"""A made-up sepsis cohort whose truth is known: age, lactate and metastatic cancer decide who dies."""

import numpy as np

from ml.clinical.catalogue import variable
from ml.outcomes.sepsis import CHARTED, LABORATORY
from tests.support.charts import at, reading, stay

YEAR = 365 * 24
TYPICAL = {name: float(np.mean(variable(name).normal or (0, 0))) for name in LABORATORY + CHARTED} | {
    "fio2": 0.4,
    "pf_ratio": 300,
    "urine_output": 900,
}


def code(text, stay_id="s", system="icd9", hour=None):
    recorded_at = None if hour is None else at(hour)
    return {"stay_id": stay_id, "system": system, "code": text, "recorded_at": recorded_at}


def followed_stay(stay_id="s", **facts):
    return stay(stay_id, **{"discharged_at": at(72), "followed_until": at(2 * YEAR), **facts})


def first_day(stay_id="s", without=(), **values):
    return [
        reading(name, value, stay_id=stay_id)
        for name, value in (TYPICAL | values).items()
        if name not in without
    ]


def sepsis_rows(count, **facts):
    """Stays, readings and diagnoses. The cancer is on record only as a billing code."""
    random = np.random.default_rng(0)
    stays, readings, diagnoses = [], [], []
    for number in range(count):
        stay_id, age, lactate = f"stay-{number}", random.uniform(30, 90), random.uniform(0.5, 8)
        has_cancer = random.random() < 0.3
        dies = random.logistic() < (age - 60) / 15 + (lactate - 4) * 0.7 + 4 * has_cancer - 1.5
        known = {
            "patient_id": f"patient-{number}",
            "age": age,
            "sex": "FM"[number % 4 // 2],
            "unit": ("North", "South")[number % 2],
            "hospital_death": False,
        }
        stays.append(followed_stay(stay_id, died_at=at(2000) if dies else None, **known | facts))
        noise = {"heart_rate": random.uniform(60, 130), "sodium": random.uniform(130, 150)}
        readings += first_day(stay_id, lactate=lactate, **noise)
        diagnoses += [code(text, stay_id) for text in ("995.92", *(["197.0"] if has_cancer else []))]
    return stays, readings, diagnoses
