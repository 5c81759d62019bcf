"""Made-up hourly courses, some of which turn septic."""

import numpy as np

from tests.support.charts import at, reading, records, stay

NORMAL = {
    "heart_rate": 74,
    "spo2": 98,
    "temperature": 36.9,
    "systolic_bp": 122,
    "mean_bp": 86,
    "diastolic_bp": 68,
    "respiratory_rate": 15,
}
FEVERISH = NORMAL | {"heart_rate": 104, "temperature": 38.3, "respiratory_rate": 23}
SHOCKED = {
    "heart_rate": 132,
    "spo2": 92,
    "temperature": 39.4,
    "systolic_bp": 86,
    "mean_bp": 58,
    "diastolic_bp": 44,
    "respiratory_rate": 31,
    "fio2": 0.6,
    "lactate": 4.5,
    "wbc": 21,
    "ph": 7.29,
    "paco2": 30,
}


def course(*stretches, first=1, **columns):
    """`course((NORMAL, 10), (SHOCKED, 2))` charts each set of values hourly for so many hours."""
    charts = [values for values, hours in stretches for _ in range(hours)]
    return [
        reading(name, value, hour, **columns)
        for hour, values in enumerate(charts, first)
        for name, value in values.items()
    ]


def cohort_rows(count=60, seed=0, prefix="s", **facts):
    """Stays and readings. Every third patient's pulse and temperature climb for ten hours before an onset."""
    random, stays, readings = np.random.default_rng(seed), [], []
    for number in range(count):
        stay_id, hours = f"{prefix}{number}", int(random.integers(18, 30))
        stays.append(stay(stay_id, age=int(random.integers(30, 85)), discharged_at=at(hours), **facts))
        onset = hours - 3 if number % 3 == 0 else np.inf
        readings += [reading("sepsis", 1, onset, stay_id)] if onset < hours else []
        for hour in range(1, hours + 1):
            illness = max(hour - onset + 10, 0)
            readings += [
                reading("heart_rate", round(random.normal(88 + 4 * illness, 8)), hour, stay_id),
                reading("temperature", round(random.normal(37 + 0.2 * illness, 0.4), 1), hour, stay_id),
            ]
    return stays, readings


def cohort(*arguments, **options):
    return records(*cohort_rows(*arguments, **options))
