import gzip
import json
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.learners.method import Settings
from ml.learners.registry import METHODS, STUDY_METHODS
from ml.models.model import RiskModel, read_document
from ml.models.starters import starter_files
from ml.models.training import examples_for, fit_model
from ml.models.trees import BoostedTrees
from ml.outcomes.registry import find_outcome
from ml.sharing.files import MOST_BYTES, MOST_EXPANDED, exported, imported, packed
from tests.support.charts import records
from tests.support.cohorts import sepsis_rows
from tests.support.discharges import discharge_rows
from tests.support.localising import OUTCOME, hospital_rows, lactate_model

DIGEST = "0" * 64


@pytest.fixture(scope="module")
def document():
    """An exported model of two trees, with its booster unpacked."""
    values = np.arange(40.0).reshape(-1, 1)
    data = xgboost.DMatrix(values, values[:, 0] > 20)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, data, 2)
    found = read_document(exported(replace(lactate_model(), scorer=BoostedTrees(booster)).to_bytes(), DIGEST))
    found["scorer"]["booster"] = json.loads(found["scorer"]["booster"])
    return found


def with_value(document, path, value):
    changed = part = deepcopy(document)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    if isinstance(changed["scorer"], dict) and "booster" in changed["scorer"]:
        changed["scorer"]["booster"] = json.dumps(changed["scorer"]["booster"])
    return packed(changed)


def paths(part):
    items = part.items() if isinstance(part, dict) else enumerate(part[:3]) if isinstance(part, list) else ()
    return [path for key, item in items for path in [(key,), *((key, *rest) for rest in paths(item))]]


@pytest.mark.parametrize("name", starter_files())
def test_every_starter_travels_without_its_patients_and_gives_the_same_risks(name):
    stored = starter_files()[name].read_bytes()
    sent = exported(stored, DIGEST)
    original, arrived = RiskModel.from_bytes(stored), RiskModel.from_bytes(packed(imported(sent)))
    assert min(original.trained_on).encode() not in gzip.decompress(sent)
    assert not arrived.trained_on
    assert "excluded" not in arrived.card
    rows = np.random.default_rng(0).uniform(0, 100, (3, len(original.features))).astype(np.float32)
    assert arrived.scorer.contributions(rows) == pytest.approx(original.scorer.contributions(rows), abs=1e-5)


@pytest.mark.parametrize(
    ("outcome", "method", "rows"),
    [
        *(
            (OUTCOME, method, partial(hospital_rows, 250))
            for method in METHODS
            if method not in STUDY_METHODS
        ),
        ("readmission-7d", "best", partial(discharge_rows, 300)),
        ("sepsis-one-year-death", "best", partial(sepsis_rows, 200)),
    ],
)
def test_what_a_site_trains_travels_too(outcome, method, rows):
    settings = Settings(method)
    examples = examples_for(find_outcome(outcome), [records(*rows())], settings)
    original = fit_model(examples, settings)
    arrived = RiskModel.from_bytes(packed(imported(exported(original.to_bytes(), DIGEST))))
    matrix = examples.columns(original.features).matrix
    assert arrived.scorer.log_odds(matrix) == pytest.approx(original.scorer.log_odds(matrix), abs=1e-5)


def test_a_model_of_few_patients_stays_home():
    model = lactate_model()
    model.card["stays"] = 50
    with pytest.raises(InputError, match="could reveal"):
        exported(model.to_bytes(), DIGEST)


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda: b"\x80\x04pickle", "not a model"),
        (lambda: packed({"format": 1})[:-9], "damaged"),
        (lambda: gzip.compress(b"[" * 100_000), "not a model"),
        (lambda: gzip.compress(b"[]"), "cannot be used"),
        (lambda: bytes(MOST_BYTES + 1), "at most"),
        (lambda: gzip.compress(bytes(MOST_EXPANDED + 1), 1), "expands"),
    ],
)
def test_other_files_are_refused(make, refusal):
    with pytest.raises(InputError, match=refusal):
        imported(make())


TREE = ("scorer", "booster", "learner", "gradient_booster", "model", "trees", 0)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ((*TREE, "left_children", 0), 0),
        ((*TREE, "right_children", 0), 99),
        ((*TREE, "split_indices", 0), 1),
        ((*TREE, "split_indices", 0), -1),
        ((*TREE, "sum_hessian"), [1.0]),
        (("kind",), "lightgbm"),
        (("outcome",), "rain"),
        (("features", 0, "variable"), "hospital_death"),
        (("features", 0, "ending"), -24),
        (("card", "stays"), 0),
        (("card", "inputs"), ["age"]),
        (("requirements", "routine"), ["sodium"]),
    ],
)
def test_a_broken_model_is_refused(document, path, value):
    with pytest.raises(InputError):
        imported(with_value(document, path, value))


@given(data=st.data(), value=st.sampled_from([None, -1, 2, 1e39, "x", "\0", [], {}, [[]], True]))
def test_any_damage_is_refused_or_harmless(document, data, value):
    content = with_value(document, data.draw(st.sampled_from(paths(document))), value)
    try:
        model = RiskModel.from_bytes(packed(imported(content)))
    except InputError:
        return
    assert 0 < model.risks(np.ones((1, 1), np.float32))[0] < 1
