import gzip
import json
from datetime import timedelta

import numpy as np
import pytest

from ml.errors import InputError
from ml.learners.method import Settings
from ml.models.fingerprints import fingerprints
from ml.models.model import RiskModel
from ml.models.training import examples_for, fit_model
from ml.models.validation import validate
from ml.outcomes.registry import OUTCOMES
from tests.support.charts import ADMITTED, at, reading, records, stay


def synthetic(numbers, prefix="", shift=timedelta(), patient=str):
    stays, readings, admitted = [], [], ADMITTED + shift
    for number in numbers:
        random, died, name = np.random.default_rng(number), number % 3 == 0, f"{prefix}{number}"
        facts = {"admitted_at": admitted, "discharged_at": at(60, admitted), "hospital_death": died}
        stays.append(stay(name, patient_id=patient(number), **facts))
        rates = random.normal(85 + 10 * died + random.normal(0, 8), 5, 10).round()
        readings += [reading("heart_rate", rate, hour, name, admitted) for hour, rate in enumerate(rates)]
    return records(stays, readings)


@pytest.fixture(scope="module")
def model():
    settings = Settings(method="sgb")
    return fit_model(examples_for(OUTCOMES["hospital-death-24h"], [synthetic(range(90))], settings), settings)


def test_a_stored_model_is_plain_json_and_predicts_the_same(model):
    others = synthetic(range(100, 110))
    assert RiskModel.from_bytes(model.to_bytes()).predict(others).equals(model.predict(others))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document["scorer"].update(intercept=0.1), "no longer gives the risks"),
        (lambda document: document.update(format=99), "made by a newer icuweb"),
    ],
)
def test_a_model_that_would_answer_differently_is_refused(model, change, message):
    document = json.loads(gzip.decompress(model.to_bytes()))
    change(document)
    with pytest.raises(InputError, match=message):
        RiskModel.from_bytes(gzip.compress(json.dumps(document).encode()))


def test_training_stays_are_recognised_under_other_names_and_dates(model):
    result = validate(model, [synthetic(range(80, 120), "renamed-", timedelta(days=400))])
    assert (result["trained_on_left_out"], result["stays"], result["events"]) == (10, 30, 10)
    with pytest.raises(InputError, match="trained on all 90 of these stays"):
        validate(model, [synthetic(range(90), "renamed-")])


def test_other_stays_of_a_training_patient_are_left_out_too(model):
    readmitted = synthetic([0, *range(100, 120)], patient=lambda number: str(number % 100))
    assert validate(model, [readmitted])["trained_on_left_out"] == 2


def test_sparse_stays_are_told_apart_by_what_they_have():
    labs = [
        reading("sodium", sodium, stay_id=name) for name, sodium in zip("abc", (130, 140, 130), strict=True)
    ]
    a, b, c = fingerprints(records([stay(name) for name in "abc"], labs))
    assert a == c != b
