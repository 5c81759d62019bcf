import numpy as np
import pytest
from scipy import stats

from ml.units.funnel import Funnel, exact_interval, shrunken


def test_intervals_are_those_of_scipys_poisson_distribution():
    observed, expected = np.array([1.0, 7, 40, 1122]), np.array([0.4, 9.5, 31, 1100])
    low, high = exact_interval(observed, expected)
    assert stats.poisson.sf(observed - 1, low * expected) == pytest.approx(0.025)
    assert stats.poisson.cdf(observed, high * expected) == pytest.approx(0.025)
    assert np.ravel(exact_interval(np.zeros(1), np.ones(1))) == pytest.approx(
        [0, stats.chi2.ppf(0.975, 2) / 2]
    )


def test_overdispersion_is_spiegelhalters():
    random = np.random.default_rng(0)
    expected = random.uniform(20, 300, 47)
    observed = random.poisson(expected * random.lognormal(0, 0.25, 47)).astype(float)
    z = stats.mstats.winsorize(2 * (np.sqrt(observed) - np.sqrt(expected)), (0.1, 0.1))
    w = 4 * expected
    tau_squared = (47 * np.mean(z**2) - 46) / (w.sum() - (w**2).sum() / w.sum())
    funnel = Funnel.of(observed, expected)
    assert funnel.tau_squared == pytest.approx(tau_squared)
    reach = stats.norm.ppf(0.999) * np.sqrt(1 / 400 + tau_squared)
    assert np.ravel(funnel.limits(np.array([100.0]), 0.998)) == pytest.approx(
        [(1 - reach) ** 2, (1 + reach) ** 2]
    )


def test_a_handful_of_units_is_judged_by_chance_alone_and_a_tiny_one_not_at_all():
    observed, expected = np.array([150.0, 60, 100, 20]), np.array([100.0, 100, 100, 4])
    funnel = Funnel.of(observed, expected)
    assert funnel.tau_squared is None
    assert funnel.flags(observed, expected) == ["high", "low", "", ""]


def test_one_outlier_does_not_widen_the_limits_that_judge_it():
    observed, expected = np.array([100.0] * 9 + [200]), np.full(10, 100.0)
    assert Funnel.of(observed, expected).tau_squared == 0


def test_shrunken_estimates_are_nearer_the_truth_and_their_intervals_cover_it():
    random = np.random.default_rng(0)
    expected, truth = random.uniform(8, 80, 1000), random.normal(1, 0.08, 1000) ** 2
    observed = random.poisson(expected * truth).astype(float)
    estimate, low, high = shrunken(observed, expected)
    assert np.mean((estimate - truth) ** 2) < 0.6 * np.mean((observed / expected - truth) ** 2)
    assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.95, abs=0.025)
