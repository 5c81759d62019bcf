from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from ml.tables.columns import Column
from ml.tables.logit_omp import LogitOMPClassifier
from ml.tables.score_table import ScoreTableClassifier

LEARNERS = [ScoreTableClassifier, LogitOMPClassifier]
COLUMNS = [
    Column("lactate", "rising", (0.5, 2), 1),
    Column("temperature", "u", (36, 38), 1),
    Column("platelets", "falling", (150, 400), 0),
    Column("age", "rising", None, 0),
    Column("noise", None, None, 1),
]


def cohort(seed, stays=3000):
    """Lactate goes unmeasured in the well, and high platelets are dangerous against what the column says."""
    random = np.random.default_rng(seed)
    lactate, temperature = random.lognormal(0.7, 0.7, stays).round(1), random.normal(37, 1.3, stays).round(1)
    platelets, age = random.uniform(10, 700, stays).round(), random.integers(18, 91, stays)
    unmeasured = random.random(stays) < 0.3
    log_odds = 2 * (lactate >= 4) + 1.5 * (temperature < 35.5) + 1.5 * (temperature >= 39) + age / 30 - 4
    log_odds += (platelets < 100) + (platelets > 600) - 2 * unmeasured
    matrix = np.column_stack([np.where(unmeasured, np.nan, lactate), temperature, platelets, age])
    return np.column_stack([matrix, random.normal(size=stays)]), random.logistic(size=stays) < log_odds


def bands_of(learner):
    return {COLUMNS[c].variable: b for c, b in zip(learner.support_, learner.table_.bands, strict=True)}


@pytest.fixture(scope="module")
def ours():
    return ScoreTableClassifier(10, columns=COLUMNS, cv=None).fit(*cohort(0))


@pytest.mark.parametrize(
    "learner",
    [ScoreTableClassifier(8, cv=None), LogitOMPClassifier(8, max_variables=2)],
    ids=str,
)
def test_the_learners_keep_the_scikit_learn_contract(learner):
    check_estimator(learner, on_skip=None)


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_table_has_the_size_asked_for_and_predicts_new_patients(kind):
    learner = kind(8, columns=COLUMNS).fit(*cohort(0))
    matrix, labels = cohort(1)
    risks = learner.predict_proba(matrix)[:, 1]
    assert learner.table_.terms == 8
    assert roc_auc_score(labels, risks) > 0.75
    assert risks.mean() == pytest.approx(labels.mean(), abs=0.02)


@pytest.mark.parametrize("kind", LEARNERS)
def test_no_points_are_negative_and_not_measuring_scores_as_a_normal_value(kind):
    bands = bands_of(kind(12, columns=COLUMNS, cv=None).fit(*cohort(0)))
    assert all(min(item.points) == 0 for item in bands.values())
    assert bands["lactate"].missing == bands["lactate"].score(1.25)
    assert bands["age"].missing == bands["age"].score(54) > 0


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_table_that_found_only_noise_does_not_claim_to_know(kind):
    random = np.random.default_rng(0)
    matrix, labels = random.normal(size=(200, 30)), random.random(200) < 0.2
    unchecked, checked = (kind(cv=cv).fit(matrix, labels).predict_proba(matrix)[:, 1] for cv in (None, 3))
    assert unchecked.max() > 0.9
    assert checked.max() < 0.5
    assert checked.mean() == pytest.approx(labels.mean())


def test_shapes_follow_physiology_even_where_the_data_do_not(ours):
    bands = bands_of(ours)
    assert all(low < high for low, high in pairwise(bands["lactate"].points))
    assert all(low > high for low, high in pairwise(bands["platelets"].points))
    cold, normal, hot = bands["temperature"].score([34, 37, 40])
    assert cold > normal == 0 < hot


def test_cut_points_are_round_and_outside_the_normal_range(ours):
    for column, bands in zip(ours.support_, ours.table_.bands, strict=True):
        low, high = COLUMNS[column].normal or (0, 0)
        for edge in bands.edges:
            assert edge.value == round(edge.value, COLUMNS[column].decimals)
            assert not low < edge.value < high
    assert 4 in [edge.value for edge in bands_of(ours)["lactate"].edges]


def test_a_column_of_unknown_shape_has_one_valley_at_most():
    values = np.random.default_rng(0).uniform(0, 4 * np.pi, (2000, 1))
    (bands,) = ScoreTableClassifier(8).fit(values, np.cos(values[:, 0]) > 0.3).table_.bands
    rises = np.diff(bands.points) > 0
    assert list(rises) == sorted(rises)


@pytest.mark.parametrize("kind", LEARNERS)
def test_columns_of_one_variable_count_once_towards_the_limit(kind):
    matrix, labels = cohort(0)
    cold, hot = np.minimum(matrix[:, 1], 37), np.maximum(matrix[:, 1], 37)
    columns = [*COLUMNS, COLUMNS[1], COLUMNS[1]]
    learner = kind(12, max_variables=3, columns=columns, cv=None).fit(
        np.column_stack([matrix, cold, hot]), labels
    )
    assert {columns[column].variable for column in learner.support_} == {"lactate", "temperature", "age"}


@pytest.mark.parametrize("kind", LEARNERS)
def test_fitting_many_sizes_gives_the_tables_that_fitting_each_would(kind):
    matrix, labels = cohort(0, 600)
    together = kind(columns=COLUMNS).fit_sizes(matrix, labels, [3, 6])
    alone = [kind(size, columns=COLUMNS).fit(matrix, labels) for size in (3, 6)]
    assert [learner.table_ for learner in together] == [learner.table_ for learner in alone]


@pytest.mark.parametrize("kind", LEARNERS)
def test_columns_that_say_nothing_give_the_base_rate(kind):
    matrix = np.column_stack([np.ones(40), np.full(40, np.nan)])
    learner = kind().fit(matrix, np.arange(40) < 10)
    assert learner.predict_proba(matrix)[:, 1] == pytest.approx(0.25)
