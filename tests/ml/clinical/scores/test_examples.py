"""Whole patients, worked out by hand from the published tables."""

from math import exp, log

import pytest

from ml.clinical.scores.registry import SCORES
from tests.ml.clinical.scores.patients import hourly, sheet, total
from tests.support.charts import at


def percent(scored):
    return [risk["percent"] for risk in scored["risks"]]


def test_apache2():
    vitals = {"temperature": 38.7, "mean_bp": 62, "heart_rate": 118, "respiratory_rate": 28, "gcs": 12}
    gas = {"fio2": 0.6, "pao2": 80, "paco2": 40, "ph": 7.3}
    labs = {"sodium": 138, "potassium": 4, "creatinine": 2.2, "hematocrit": 33, "wbc": 16}
    patient = {**vitals, **gas, **labs, "acute_renal_failure": 1, "cirrhosis": 0, "age": 70}
    scored = sheet("apache2", **patient, admission_type="medical")
    assert (scored["total"], scored["complete"]) == (25, True)
    assert scored["items"][4]["lines"][0]["reading"] == "298 mmHg"

    def with_weight(scored, weight):
        return 1 / (1 + exp(log(100 / percent(scored)[0] - 1) - weight))

    assert "without diagnosis weight" in scored["risks"][0]["label"]
    assert with_weight(scored, 0.113) == pytest.approx(0.5612, abs=5e-5)
    emergency = sheet("apache2", **patient, admission_type="unscheduled_surgical")
    assert percent(emergency) == pytest.approx([100 * with_weight(scored, 0.603)])


def test_saps2():
    vitals = {
        "heart_rate": 125,
        "systolic_bp": 85,
        "temperature": 39.2,
        "gcs": 15,
        "urine_output": hourly(50),
    }
    labs = {"bun": 30, "wbc": 12, "potassium": 4, "sodium": 146, "bicarbonate": 18, "bilirubin": 1}
    gas = {"ventilated": 1, "pao2": 90, "fio2": 0.5}
    scored = sheet("saps2", **vitals, **labs, **gas, age=72, aids=0, admission_type="medical")
    assert (scored["total"], scored["complete"]) == (52, True)
    assert percent(scored) == pytest.approx([50.70], abs=0.005)


@pytest.mark.parametrize(("key", "points"), [("sofa", [2, 1, 2, 3, 3, 1]), ("sofa2", [2, 2, 2, 1, 0, 2])])
def test_the_two_sofas_differ_on_one_patient(key, points):
    labs = {"platelets": 100, "bilirubin": 2.5, "creatinine": 1.2}
    scored = sheet(key, **labs, pao2=54, fio2=0.6, norepinephrine=0.1, gcs=9)
    assert [item["points"] for item in scored["items"]] == points


def test_lods():
    scored = sheet("lods", urine_output=hourly(20), wbc=2, systolic_bp=60)
    assert scored["total"] == 9
    assert percent(scored) == pytest.approx([58.7], abs=0.05)


def test_oasis():
    vitals = {"gcs": 14, "heart_rate": 110, "mean_bp": 55, "respiratory_rate": 25, "temperature": 37.5}
    stay = {"hospital_admitted_at": at(-2), "age": 60, "admission_type": "medical"}
    scored = sheet("oasis", **vitals, **stay, urine_output={12: 500, 24: 500}, ventilated=1)
    assert (scored["total"], scored["complete"]) == (40, True)
    assert percent(scored) == pytest.approx([25.45, 15.62], abs=0.005)


@pytest.mark.parametrize(("scale_2", "expected"), [(0, 9), (1, 10)])
def test_news2(scale_2, expected):
    vitals = {"respiratory_rate": 22, "spo2": 95, "systolic_bp": 105, "heart_rate": 112, "temperature": 38.4}
    patient = {**vitals, "oxygen_support": 1, "confusion": 0, "hypercapnic_target": scale_2}
    assert total("news2", hour=2, now=True, **patient) == expected


def test_swift():
    last = {"pao2": {60: 60, 70: 100}, "fio2": 0.4, "paco2": {70: 48}, "gcs": {62: 8, 70: 15}}
    scored = sheet("swift", hour=72, **last, admitted_from="ward")
    assert (scored["total"], scored["grade"]) == (19, "High risk")


@pytest.mark.parametrize(
    ("key", "totals", "risks", "within"),
    [
        ("saps2", [29, 40, 64, 77], [0.0967, 0.2474, 0.7532, 0.9052], 5e-5),
        ("lods", [3, 6, 10, 15, 22], [0.104, 0.289, 0.683, 0.946, 0.997], 5e-4),
    ],
)
def test_published_risks(key, totals, risks, within):
    assert SCORES[key].equations[0].probability(totals) == pytest.approx(risks, abs=within)
