"""Every published edge from both sides, transcribed apart from the declarations.

A line reads from low values to high: `1 [36 0 38] 2` is 1 point below 36, 0 from 36 to 38, and 2 above.
"""

import pytest

from ml.clinical.scores.registry import SCORES
from tests.ml.clinical.scores.patients import hourly, records_of, view_of
from tests.support.charts import at

STEP = 1e-3


def only(name, **others):
    return lambda value: {name: value, **others}


def gas(**support):
    return lambda ratio: {"pao2": ratio / 2, "fio2": 0.5, **support}


def oximetry(**support):
    return lambda ratio: {"spo2": 90, "fio2": 90 / ratio, **support}


def gradient(value):
    return {"fio2": 1, "paco2": 40, "pao2": 713 - 50 - value}


def urine(value):
    return {"urine_output": {24: value}}


def urine_rate(hours):
    return lambda rate: {"weight": 100, "urine_output": hourly(rate * 100, hours)}


def before_icu(hours):
    return {"hospital_admitted_at": at(-hours)}


LINES = {
    "apache2": [
        ("temperature", "4 [30 3 [32 2 [34 1 [36 0 [38.5 1 [39 3 [41 4"),
        ("mean_bp", "4 [50 2 [70 0 [110 2 [130 3 [160 4"),
        ("heart_rate", "4 [40 3 [55 2 [70 0 [110 2 [140 3 [180 4"),
        ("respiratory_rate", "4 [6 2 [10 1 [12 0 [25 1 [35 3 [50 4"),
        (gradient, "0 [200 2 [350 3 [500 4"),
        (only("pao2", fio2=0.49), "4 [55 3 60] 1 70] 0"),
        ("ph", "4 [7.15 3 [7.25 2 [7.33 0 [7.5 1 [7.6 3 [7.7 4"),
        ("bicarbonate", "4 [15 3 [18 2 [22 0 [32 1 [41 3 [52 4"),
        ("sodium", "4 [111 3 [120 2 [130 0 [150 1 [155 2 [160 3 [180 4"),
        ("potassium", "4 [2.5 2 [3 1 [3.5 0 [5.5 1 [6 3 [7 4"),
        ("creatinine", "2 [0.6 0 [1.5 2 [2 3 [3.5 4"),
        (only("creatinine", acute_renal_failure=1), "4 [0.6 0 [1.5 4 [2 6 [3.5 8"),
        ("hematocrit", "4 [20 2 [30 0 [46 1 [50 2 [60 4"),
        ("wbc", "4 [1 2 [3 0 [15 1 [20 2 [40 4"),
        ("age", "0 [45 2 [55 3 [65 5 [75 6"),
    ],
    "saps2": [
        ("age", "0 [40 7 [60 12 [70 15 [75 16 [80 18"),
        ("heart_rate", "11 [40 2 [70 0 [120 4 [160 7"),
        ("systolic_bp", "13 [70 5 [100 0 [200 2"),
        ("temperature", "0 [39 3"),
        (gas(ventilated=1), "11 [100 9 [200 6"),
        (urine, "11 [500 4 [1000 0"),
        ("bun", "0 [28 6 [84 10"),
        ("wbc", "12 [1 0 [20 3"),
        ("potassium", "3 [3 0 [5 3"),
        ("sodium", "5 [125 0 [145 1"),
        ("bicarbonate", "6 [15 3 [20 0"),
        ("bilirubin", "0 [4 4 [6 9"),
    ],
    "sofa": [
        (gas(ventilated=1), "4 [100 3 [200 2 [300 1 [400 0"),
        (gas(ventilated=0), "2 [100 2 [200 2 [300 1 [400 0"),
        ("platelets", "4 [20 3 [50 2 [100 1 [150 0"),
        ("bilirubin", "0 [1.2 1 [2 2 [6 3 [12 4"),
        ("mean_bp", "1 [70 0"),
        ("dopamine", "0 0] 2 5] 3 15] 4"),
        ("dobutamine", "0 0] 2"),
        ("epinephrine", "0 0] 3 0.1] 4"),
        ("norepinephrine", "0 0] 3 0.1] 4"),
        ("creatinine", "0 [1.2 1 [2 2 [3.5 3 [5 4"),
        (urine, "4 [200 3 [500 0"),
    ],
    "sofa2": [
        (gas(oxygen_support=2), "4 75] 3 150] 2 225] 1 300] 0"),
        (gas(oxygen_support=1), "2 75] 2 150] 2 225] 1 300] 0"),
        (oximetry(oxygen_support=2), "4 120] 3 200] 2 250] 1 300] 0"),
        (oximetry(), "2 120] 2 200] 2 250] 1 300] 0"),
        ("mean_bp", "1 [70 0"),
        ("norepinephrine", "0 0] 2 0.2] 3 0.4] 4"),
        (only("epinephrine", vasopressin=0.03), "2 0] 3 0.2] 4"),
        ("dopamine", "0 0] 2 20] 3 40] 4"),
        ("bilirubin", "0 1.2] 1 3] 2 6] 3 12] 4"),
        ("creatinine", "0 1.2] 1 2] 2 3.5] 3"),
        (only("potassium", creatinine=1.3), "1 [6 4"),
        (only("creatinine", potassium=6), "0 1.2] 4"),
        (only("ph", creatinine=1.3, bicarbonate=12), "4 7.2] 1"),
        (only("bicarbonate", creatinine=1.3, ph=7.2), "4 12] 1"),
        (urine_rate(6), "1 [0.5 0"),
        (urine_rate(12), "3 0] 2 [0.5 0"),
        (urine_rate(24), "3 [0.3 2"),
        ("platelets", "4 50] 3 80] 2 100] 1 150] 0"),
    ],
    "lods": [
        ("heart_rate", "5 [30 0 [140 1"),
        ("systolic_bp", "5 [40 3 [70 1 [90 0 [240 1 [270 3"),
        ("bun", "0 [17 1 [28 3 [56 5"),
        ("creatinine", "0 [1.2 1 [1.6 3"),
        (urine, "5 [500 3 [750 0 [10000 3"),
        (gas(oxygen_support=3), "3 [150 1"),
        ("wbc", "3 [1 1 [2.5 0 [50 1"),
        ("platelets", "1 [50 0"),
        ("bilirubin", "0 [2 1"),
        ("prothrombin_time", "0 15] 1"),
        ("prothrombin_activity", "1 [25 0"),
    ],
    "oasis": [
        (before_icu, "5 [0.17 3 [4.95 0 24] 2 311.8] 1"),
        ("age", "0 [24 3 [54 6 [78 9 [90 7"),
        ("heart_rate", "4 [33 0 [89 1 [107 3 125] 6"),
        ("mean_bp", "4 [20.65 3 [51 2 [61.33 0 143.44] 3"),
        ("respiratory_rate", "10 [6 1 [13 0 [23 1 [31 6 [45 9"),
        ("temperature", "3 [33.22 4 [35.94 2 [36.40 0 [36.89 2 39.88] 6"),
        (urine, "10 [671 5 [1427 1 [2544 0 [6897 8"),
    ],
    "qsofa": [("respiratory_rate", "0 [22 1"), ("systolic_bp", "1 100] 0")],
    "sirs": [
        ("temperature", "1 [36 0 38] 1"),
        ("heart_rate", "0 90] 1"),
        ("respiratory_rate", "0 20] 1"),
        ("paco2", "1 [32 0"),
        ("wbc", "1 [4 0 12] 1"),
        ("band_forms", "0 10] 1"),
    ],
    "news2": [
        ("respiratory_rate", "3 8] 1 11] 0 20] 2 24] 3"),
        ("spo2", "3 91] 2 93] 1 95] 0"),
        (only("spo2", hypercapnic_target=1, oxygen_support=0), "3 83] 2 85] 1 87] 0 92] 0 96] 0"),
        # The oxygen itself adds 2.
        (only("spo2", hypercapnic_target=1, oxygen_support=1), "5 83] 4 85] 3 87] 2 92] 3 94] 4 96] 5"),
        ("systolic_bp", "3 90] 2 100] 1 110] 0 219] 3"),
        ("heart_rate", "3 40] 1 50] 0 90] 1 110] 2 130] 3"),
        ("temperature", "3 35] 1 36] 0 38] 1 39] 2"),
    ],
    "swift": [(gas(), "13 [100 10 [150 5 400] 0"), ("paco2", "0 45] 5")],
}

# Points for a GCS of 3, 4, ... 15.
COMA = {
    "apache2": [12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0],
    "saps2": [26, 26, 26, 13, 13, 13, 7, 7, 5, 5, 5, 0, 0],
    "sofa": [4, 4, 4, 3, 3, 3, 3, 2, 2, 2, 1, 1, 0],
    "sofa2": [4, 4, 4, 3, 3, 3, 2, 2, 2, 2, 1, 1, 0],
    "lods": [5, 5, 5, 3, 3, 3, 1, 1, 1, 1, 1, 0, 0],
    "oasis": [10, 10, 10, 10, 10, 4, 4, 4, 4, 4, 4, 3, 0],
    "qsofa": [1] * 12 + [0],
    "news2": [3] * 12 + [0],
    "swift": [24, 24, 24, 24, 24, 14, 14, 14, 6, 6, 6, 6, 0],
}

CHOICES = {
    "apache2": [
        ({"cirrhosis": 0, "admission_type": "medical"}, 0),
        ({"cirrhosis": 1, "admission_type": "scheduled_surgical"}, 2),
        ({"chronic_dialysis": 1, "admission_type": "unscheduled_surgical"}, 5),
        ({"immunosuppression": 1, "cirrhosis": 1, "admission_type": "medical"}, 5),
        ({"ph": 7.4, "bicarbonate": 10}, 0),
        ({"fio2": 0.5, "pao2": 50, "paco2": 40}, 2),
    ],
    "saps2": [
        ({"aids": 0}, 0),
        ({"metastatic_cancer": 1, "aids": 0}, 9),
        ({"metastatic_cancer": 1, "hematologic_malignancy": 1}, 10),
        ({"metastatic_cancer": 1, "aids": 1}, 17),
        ({"admission_type": "scheduled_surgical"}, 0),
        ({"admission_type": "medical"}, 6),
        ({"admission_type": "unscheduled_surgical"}, 8),
        (gas(ventilated=0)(90), 0),
    ],
    "sofa": [({"vasopressin": 0.04, "phenylephrine": 2, "dialysis": 1}, 0)],
    "sofa2": [
        *(({"gcs_motor": motor}, points) for motor, points in enumerate([4, 4, 3, 2, 1, 0], start=1)),
        ({"delirium_treatment": 1, "gcs": 15}, 1),
        ({"respiratory_ecmo": 1}, 4),
        ({"cardiac_ecmo": 1}, 8),
        ({"mechanical_circulatory_support": 1}, 4),
        ({"milrinone": 0.5}, 2),
        ({"vasopressor": 1}, 2),
        ({"dialysis": 1}, 4),
        ({"chronic_dialysis": 1}, 4),
        ({"spo2": 98, "fio2": 1}, 0),
        ({"spo2": 90, "fio2": 1, "pao2": 400}, 0),
    ],
    "lods": [(gas(oxygen_support=2)(90), 0)],
    "oasis": [
        ({"ventilated": 0}, 0),
        ({"ventilated": 1}, 9),
        ({"admission_type": "scheduled_surgical"}, 0),
        ({"admission_type": "unscheduled_surgical"}, 6),
        ({"admission_type": "medical"}, 6),
    ],
    "news2": [
        ({"oxygen_support": 0}, 0),
        ({"ventilated": 1}, 2),
        ({"ventilated": 0, "fio2": 0.28}, 2),
        ({"fio2": 0.21}, 0),
        ({"confusion": 1, "gcs": 15}, 3),
        ({"confusion": 0, "gcs": 14}, 0),
    ],
    "swift": [
        ({"admitted_from": "emergency"}, 0),
        ({"admitted_from": "ward"}, 8),
        ({"admitted_from": "other_hospital"}, 8),
        ({"admitted_from": "theatre"}, 0),
        *(
            ({"admitted_at": at(2 - hours)}, points)
            for hours, points in ((47.99, 0), (48, 1), (240, 1), (240.01, 14))
        ),
    ],
}


def cases(key):
    for make, line in LINES[key]:
        words = line.split()
        for below, edge, above in zip(words[:-1:2], words[1::2], words[2::2], strict=True):
            value = float(edge.strip("[]"))
            sides = (value - STEP, value) if edge.startswith("[") else (value, value + STEP)
            for side, points in zip(sides, (below, above), strict=True):
                yield (only(make) if isinstance(make, str) else make)(side), int(points)
    for gcs, points in enumerate(COMA.get(key, ()), start=3):
        yield {"gcs": gcs}, points
    yield from CHOICES.get(key, ())


def evaluate(key):
    patients, expected = zip(*cases(key), strict=True)
    view = view_of(records_of(*patients), hour=2 if key == "swift" else 24)
    return patients, expected, SCORES[key].evaluate(view)


@pytest.mark.parametrize("key", SCORES)
def test_each_side_of_each_edge_earns_the_published_points(key):
    patients, expected, result = evaluate(key)
    outcomes = zip(patients, expected, result.total.tolist(), strict=True)
    assert [outcome for outcome in outcomes if outcome[1] != outcome[2]] == []


@pytest.mark.parametrize("key", SCORES)
def test_those_cases_reach_every_declared_band(key):
    for item in evaluate(key)[2].items:
        for finding in item.findings:
            bands = finding.criterion.bands
            # A drug that is not running has no reading, so its band of no points is never entered.
            wanted = {n for n, points in enumerate(bands.points) if points or not finding.criterion.optional}
            assert wanted <= set(bands.band(finding.readings.value)), finding.criterion.variable.label
