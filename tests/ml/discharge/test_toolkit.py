import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from ml.discharge.leaderboard import cross_validated, examples_at_discharge, leaderboard, risks_of
from ml.discharge.recipes import BEST, PARTS, STANDARD, Contest, Recipe
from ml.discharge.toolkit.assembly import assemble
from ml.discharge.toolkit.balancing import smote_and_undersample
from ml.discharge.toolkit.preparation import Binned, Decorrelated
from ml.errors import InputError
from ml.outcomes.registry import find_outcome
from tests.support.discharges import discharges

OUTCOME = find_outcome("readmission-7d")


@pytest.fixture(scope="module")
def made_up():
    return discharges()


@pytest.fixture(scope="module")
def examples(made_up):
    return examples_at_discharge(OUTCOME, [made_up])


def test_the_standard_recipes_use_every_part():
    used = {part for recipe in STANDARD for part in recipe.split("+")}
    assert {part for parts in PARTS.values() for part in parts} - used == {"native"}
    assert Recipe.parse("xgboost").missing == "native"
    assert Recipe.parse("smote + xgboost + decorrelate=0.7") == Recipe(
        ("xgboost",), "median", None, 0.7, "smote"
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "smote",
        "magic+xgboost",
        "knn+median+xgboost",
        "native+adaboost",
        "xgboost+adaboost",
        "xgboost+stack-linear",
        "decorrelate=nan+xgboost",
    ],
)
def test_a_recipe_that_cannot_work_is_refused(text):
    with pytest.raises(InputError):
        Recipe.parse(text)


@pytest.mark.parametrize("text", [*STANDARD[1:], "weights+asymmetric-adaboost+clusters"])
def test_every_recipe_learns(text, examples):
    training, test = examples.rows(np.arange(130)), examples.rows(np.arange(130, len(examples)))
    pipeline = assemble(Recipe.parse(text), training, 0).fit(training.matrix, training.labels)
    assert roc_auc_score(test.labels, pipeline.predict_proba(test.matrix)[:, 1]) > 0.6


def test_smote_quadruples_the_events_and_thins_the_rest():
    labels = np.repeat([1, 0], [12, 200])
    _, balanced = smote_and_undersample(np.random.default_rng(0).normal(size=(212, 3)), labels, 0)
    assert np.bincount(balanced).tolist() == [48, 48]


def test_binning_and_decorrelating_keep_gaps():
    column = np.array([[1, 2, 3, 10, np.nan]]).T
    np.testing.assert_array_equal(Binned(2).fit_transform(column).ravel(), [0, 0, 1, 1, np.nan])
    np.testing.assert_array_equal(
        Binned(2, smooth=True).fit_transform(column).ravel(), [1.5, 1.5, 6.5, 6.5, np.nan]
    )
    assert Binned(2).fit_transform(np.array([[15.0, 15, 15, 9]]).T).ravel().tolist() == [1, 1, 1, 0]
    one, other = np.random.default_rng(0).normal(size=(2, 50))
    assert Decorrelated(0.9).fit(np.column_stack([one, -2 * one, other])).kept_ == [0, 2]


@pytest.mark.parametrize("recipe", ["smote+logistic", "weights+xgboost"])
def test_balanced_risks_come_back_to_the_true_rate(recipe, examples):
    assert risks_of(recipe, examples, examples, 0).mean() == pytest.approx(examples.labels.mean(), abs=0.03)


def test_a_held_out_risk_does_not_depend_on_the_others_held_out(examples):
    training, test = examples.rows(np.arange(150)), examples.rows(np.arange(150, 200))
    risks = (
        risks_of("smooth+knn+smote+logistic", training, some, 0)[0]
        for some in (test, test.rows(np.arange(1)))
    )
    assert next(risks) == pytest.approx(next(risks))


def test_shuffled_labels_cannot_be_learned(examples):
    labels = np.random.default_rng(0).permutation(examples.labels)
    shuffled = type(examples)(
        OUTCOME, examples.stays.with_columns(label=pl.Series(labels)), examples.features, examples.matrix, {}
    )
    # Over-sampling before splitting is the classic way to find skill in noise.
    risks = cross_validated("smote+xgboost", shuffled, Contest(folds=3))
    assert roc_auc_score(labels, risks[0]) == pytest.approx(0.5, abs=0.12)


def test_the_leaderboard_ranks_recipes_against_xgboost(made_up):
    result = leaderboard(OUTCOME, [made_up], Contest((BEST, "logistic"), folds=2))
    rows = {row["recipe"]: row for row in result["rows"]}
    assert list(rows) == sorted(rows, key=lambda name: -rows[name]["auroc"]["value"])
    assert rows[BEST]["gain"]["value"] == pytest.approx(
        rows[BEST]["auroc"]["value"] - rows["xgboost"]["auroc"]["value"], abs=1e-5
    )
    assert result["test"]["stays"] / (result["test"]["stays"] + result["training"]["stays"]) == pytest.approx(
        0.3, abs=0.01
    )


def test_too_few_events_are_refused():
    with pytest.raises(InputError, match="at least 30"):
        leaderboard(OUTCOME, [discharges(patients=40)], Contest())
