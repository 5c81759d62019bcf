"""The shipped starters must be safe on charts unlike those they learned from."""

import numpy as np
import pytest

from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.features.engine import compute_features
from ml.learners.shapes import is_lab
from ml.models.examples import gather_examples
from ml.models.model import RiskModel, probability, read_document
from ml.models.starters import starter_files
from ml.outcomes.registry import find_outcome
from ml.sources.reading import read_records
from tests.support.charts import SICK, WELL, at, hourly, reading, records, stay

OUTCOMES = ["hospital-death-24h", "hospital-death-48h", "one-year-death"]
BEDSIDE = ["heart_rate", "systolic_bp", "diastolic_bp", "temperature", "gcs", "urine_output"]
UNWELL = {name: (WELL[name] + SICK[name]) / 2 for name in WELL}


@pytest.fixture(scope="module", params=OUTCOMES)
def model(request):
    return RiskModel.from_bytes(starter_files()[f"starter:{request.param}"].read_bytes())


def labs_of(model):
    entries = map(variable, model.card["inputs"])
    return [entry for entry in entries if is_lab(entry)]


def inputs(model, *charts, ages=None):
    stays = [
        stay(str(number), age=ages[number] if ages else 70, discharged_at=at(72))
        for number in range(len(charts))
    ]
    known = records(stays, [row | {"stay_id": str(n)} for n, chart in enumerate(charts) for row in chart])
    moments = find_outcome(model.outcome).candidates(known).sort("stay_id")
    return compute_features(AsOf(known, moments), model.features)


def risks(model, *charts, ages=None):
    return model.risks(inputs(model, *charts, ages=ages))


def with_steady(model, matrix, results):
    """The rows as they would be had each of these labs always given this result, or none for NaN."""
    changed = matrix.copy()
    for column, feature in enumerate(model.features):
        if feature.variable in results:
            changed[:, column] = results[feature.variable] * (feature.statistic != "change")
    return changed


@pytest.fixture(scope="module")
def patients(model):
    return inputs(model, *(hourly(values, 48) for values in (WELL, UNWELL, SICK)))


@pytest.mark.parametrize("name", [name + kind for name in OUTCOMES for kind in ("", "-table")])
def test_the_card_gives_source_credit_limits_and_no_charting_habit(name):
    document = read_document(starter_files()[f"starter:{name}"].read_bytes())
    card = document["card"]
    assert card["stays"] == 8000
    assert "Challenge 2012" in card["source"]
    assert "Silva" in card["credit"]
    assert any("48 hours" in limit for limit in card["limits"])
    assert card["performance"]["auroc"] > 0.75
    assert not {"respiratory_rate", "pf_ratio", "hours_in_icu"} & set(card["inputs"])
    assert {f["statistic"] for f in document["features"] if f["variable"] == "urine_output"} <= {"total"}


def test_made_up_patients_are_in_clinical_order(model, patients):
    well, unwell, sick = model.risks(patients)
    assert well < unwell < sick
    assert well < (0.15 if model.outcome == "one-year-death" else 0.04)
    assert sick > 0.7
    young, old = risks(model, hourly(UNWELL, 48), hourly(UNWELL, 48), ages=[30, 85])
    assert young < unwell < old


def test_a_missing_lab_is_never_better_than_a_normal_one(model, patients):
    labs = labs_of(model)
    for some in [*([lab] for lab in labs), labs]:
        missing = model.scorer.log_odds(with_steady(model, patients, {lab.name: np.nan for lab in some}))
        for place in (0, 0.5, 1):
            normal = {lab.name: np.interp(place, (0, 1), lab.normal) for lab in some}
            assert (missing >= model.scorer.log_odds(with_steady(model, patients, normal)) - 1e-6).all()


def test_a_sick_patient_without_any_lab_still_looks_sick(model):
    (risk,) = risks(model, hourly({name: SICK[name] for name in BEDSIDE}, 48))
    assert risk > 2 * model.card["events"] / model.card["stays"]


def test_a_result_further_from_normal_never_lowers_the_risk(model, patients):
    for lab in labs_of(model):
        sides = {"rising": [1], "falling": [0], "u": [0, 1], None: [0, 1]}[lab.risk]
        for side in sides:
            results = np.interp([0, 0.01, 0.05, 0.3, 1], (0, 1), (lab.normal[side], lab.limits[side]))
            rows = np.vstack([with_steady(model, patients[1:2], {lab.name: result}) for result in results])
            assert (np.diff(model.scorer.log_odds(rows)) >= -1e-6).all(), lab.name


def test_charting_room_air_no_ventilation_or_breathing_changes_nothing(model):
    chart = hourly(UNWELL | {"pao2": 70}, 48)
    extras = [{"ventilated": 0, "fio2": 0.21}, {"oxygen_support": 0}, {"respiratory_rate": 16}]
    assert len(set(risks(model, chart, *(chart + hourly(extra, 48) for extra in extras)))) == 1


def test_the_pace_of_charting_barely_moves_the_risk(model):
    random = np.random.default_rng(0)
    noise = {"heart_rate": 4, "systolic_bp": 6, "diastolic_bp": 4}
    steady = hourly({name: UNWELL[name] for name in UNWELL if name not in (*noise, "urine_output")}, 48)

    def chart(entries_an_hour, urine_hours):
        hours = np.arange(1, 48 * entries_an_hour + 1) / entries_an_hour
        vitals = [
            reading(name, UNWELL[name] + spread * (2 * np.sin(hour) + random.normal()), hour)
            for name, spread in noise.items()
            for hour in hours
        ]
        urine = [reading("urine_output", 50 * urine_hours, h) for h in range(urine_hours, 49, urine_hours)]
        return steady + vitals + urine

    by_hour, by_minute = risks(model, chart(1, urine_hours=1), chart(60, urine_hours=6))
    assert by_minute == pytest.approx(by_hour, abs=0.04)


@pytest.fixture(scope="module")
def real_stays(open_data):
    folder = open_data / "physionet2012"
    return next(read_records([folder / "set-a.tar.gz", folder / "Outcomes-a.txt"]))


def test_not_measuring_is_not_rewarded_on_real_stays(model, real_stays):
    examples = gather_examples(find_outcome(model.outcome), [real_stays], lambda _: model.features)
    matrix, labs = examples.columns(model.features).matrix, labs_of(model)
    usual = probability(model.scorer.log_odds(matrix)).mean()
    for some in [*([lab] for lab in labs), labs]:
        without = model.scorer.log_odds(with_steady(model, matrix, {lab.name: np.nan for lab in some}))
        # The margin is for sampling: these are an eighth of the training stays.
        assert probability(without).mean() >= 0.97 * usual, some[0].name
