import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from ml.tables.columns import Column
from ml.tables.cuts import cluster_cuts, roundest
from ml.tables.logistic import risk_line, sigmoid
from ml.tables.points import concordance, search_points
from ml.tables.score_table import believable_sides
from ml.tables.search import TermSearch
from ml.tables.thresholds import Thresholds


def problem(seed, risk=None):
    random = np.random.default_rng(seed)
    values = (random.normal(size=(300, 4)) + random.normal(size=(300, 1))).round(1).astype(np.float32)
    teacher = (values @ random.uniform(0.2, 0.6, 4)).astype(float)
    values[random.random(values.shape) < 0.1] = np.nan
    return values, Thresholds(values, [Column(risk=risk, decimals=1)] * 4, believable_sides), teacher


@pytest.mark.parametrize(
    ("low", "high", "decimals", "cut"),
    [(87, 112, 0, 100), (7.31, 7.38, 2, 7.35), (0, 1, 0, 1), (-7, -3.5, 1, -5), (2, 2.04, 1, None)],
)
def test_the_roundest_number_in_a_gap(low, high, decimals, cut):
    assert roundest(low, high, decimals) == cut


def test_cluster_cuts_fall_between_the_clusters():
    values = np.random.default_rng(0).normal(np.repeat([10, 20, 60], 200), 1)
    assert cluster_cuts(values, 0, clusters=3).tolist() == pytest.approx([15, 40], abs=1)


def test_histogram_sums_equal_those_of_the_matrix_that_is_never_built():
    _, thresholds, weights = problem(0)
    every = thresholds.indicators(range(len(thresholds)))
    assert thresholds.sums(weights) == pytest.approx(weights @ every)
    assert thresholds.sums(weights, within=7) == pytest.approx((weights * every[:, 7]) @ every)


@given(st.data())
def test_folding_terms_into_bands_only_shifts_the_total(data):
    values, thresholds, _ = problem(0, "rising")
    terms = data.draw(st.lists(st.integers(0, len(thresholds) - 1), min_size=1, max_size=9, unique=True))
    points = [data.draw(st.sampled_from([-4, -1, 1, 3])) for _ in terms]
    folded = sum(bands.score(values[:, column]) for column, bands in thresholds.fold(terms, points).items())
    assert np.ptp(folded - thresholds.indicators(terms) @ points) == 0


@pytest.mark.parametrize("seed", range(3))
def test_no_single_swap_improves_the_terms_found(seed):
    _, thresholds, teacher = problem(seed, "rising")
    root = (sigmoid(teacher) * sigmoid(-teacher)) ** 0.25

    def loss(terms):
        design = np.column_stack([thresholds.indicators(terms), np.ones(len(teacher))]) * root[:, None]
        weights = np.linalg.lstsq(design, teacher * root)[0]
        return ((design @ weights - teacher * root) ** 2).sum() if (weights[:-1] > 0).all() else np.inf

    found = TermSearch(thresholds, teacher).best(5)
    others = set(range(len(thresholds))) - set(found)
    swaps = [[*found[:place], other, *found[place + 1 :]] for place in range(5) for other in others]
    assert loss(found) <= min(map(loss, swaps)) * 1.0001


def test_the_points_search_recovers_points_that_rounding_would_miss():
    indicators = np.random.default_rng(0).random((3000, 3)) < 0.4
    risks = sigmoid(indicators @ [1.0, 2, 4] - 3)
    points = search_points(indicators, np.ones(3), risks, most=5)
    assert concordance(indicators @ points, risks) == pytest.approx(
        concordance(indicators @ [1, 2, 4], risks)
    )


def test_concordance_of_labels_is_the_auroc():
    random = np.random.default_rng(0)
    totals = random.integers(12, size=200)
    labels = 1 * (random.random(200) < totals / 15)
    assert concordance(totals, labels) == pytest.approx(roc_auc_score(labels, totals))


def test_more_points_never_mean_less_risk_and_separation_stays_finite():
    totals = np.arange(20)
    assert risk_line(totals, 1.0 * (totals < 5)) == pytest.approx((0, np.log(5 / 15)))
    assert 0 < risk_line(totals, 1.0 * (totals >= 5))[0] < 10
