"""Made-up discharges, of which those with a fast pulse come back more often."""

import numpy as np

from tests.support.charts import WELL, at, reading, records, stay

FIT = WELL | {
    "spo2": 97,
    "respiratory_rate": 16,
    "potassium": 4.1,
    "hemoglobin": 11,
    "ventilated": 0,
    "vasopressor": 0,
    "oxygen_support": 0,
}


def icu(stay_id, start, end, to="ward", patient="p", **facts):
    """A stay of one patient's one hospital admission, which ends well unless `facts` say otherwise."""
    admission = {"admission_id": f"in-{patient}", "hospital_discharged_at": at(1000), "hospital_death": False}
    times = {"admitted_at": at(start), "discharged_at": None if end is None else at(end)}
    return stay(stay_id, patient_id=patient, discharged_to=to, **times, **admission | facts)


def discharge_rows(patients=260, seed=0):
    random, stays, readings = np.random.default_rng(seed), [], []
    for number in range(patients):
        name, strain = f"p{number}", random.normal()
        hours = 30 if number % 5 else 12
        stays.append(icu(name, 0, hours, patient=name, age=int(random.integers(40, 90))))
        if random.random() < 1 / (1 + np.exp(2.2 - 2 * strain)):
            stays.append(icu(f"{name}-back", 80, 90, to="home", patient=name))
        values = {"heart_rate": 88 + 12 * strain, "spo2": random.uniform(92, 99)}
        values |= {"creatinine": random.uniform(0.6, 2)} if number % 3 else {}
        readings += [reading(key, value, hours - 1, stay_id=name) for key, value in values.items()]
    return stays, readings


def discharges(**options):
    return records(*discharge_rows(**options))
