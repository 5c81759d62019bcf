"""Each statistic against scikit-learn, SciPy or a sum worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from ml.evaluation.bootstrap import Bootstrap
from ml.evaluation.calibration import calibration
from ml.evaluation.curves import THRESHOLDS, curves, net_benefit
from ml.evaluation.metrics import summary
from ml.evaluation.splits import holdout, usable_folds


def simulated(count, seed=0, slope=1, shift=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1, 1.2, count)
    return (random.logistic(size=count) < slope * log_odds + shift).astype(np.int8), special.expit(log_odds)


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), decimals=st.integers(1, 4))
def test_every_resample_gives_what_scikit_learn_gives(seed, decimals):
    labels, risks = simulated(150, seed)
    risks = risks.round(decimals)
    bootstrap = Bootstrap.of_patients(labels, np.arange(150) // 2, seed)
    draws = bootstrap.draws(risks)
    for resample in (0, 1, 100, 1000):
        drawn = np.repeat(np.arange(150), bootstrap.counts[resample])
        truth, said = labels[drawn], risks[drawn]
        assert {metric: values[resample] for metric, values in draws.items()} == pytest.approx(
            {
                "auroc": metrics.roc_auc_score(truth, said),
                "auprc": metrics.average_precision_score(truth, said),
                "accuracy": metrics.accuracy_score(truth, said >= 0.5),
                "brier": metrics.brier_score_loss(truth, said),
            }
        )


def test_intervals_match_scipy_and_repeated_stays_do_not_narrow_them():
    labels, risks = simulated(400)

    def interval(copies):
        bootstrap = Bootstrap.of_patients(np.tile(labels, copies), np.tile(np.arange(400), copies), seed=0)
        assert set(bootstrap.counts.sum(axis=1)) == {400 * copies}
        brier = bootstrap.estimate(bootstrap.draws(np.tile(risks, copies))["brier"])
        return brier["low"], brier["high"]

    theirs = stats.bootstrap([(risks - labels) ** 2], np.mean, method="percentile", rng=0)
    assert interval(1) == pytest.approx(tuple(theirs.confidence_interval), abs=0.003)
    assert interval(4) == pytest.approx(interval(1))


def test_too_few_events_give_no_interval():
    labels, risks = np.array([1] * 4 + [0] * 55), np.linspace(1, 0, 59)
    bootstrap = Bootstrap.of_patients(labels, np.arange(59), seed=0)
    auroc = bootstrap.estimate(bootstrap.draws(risks)["auroc"])
    assert (auroc["value"], auroc["low"], auroc["high"]) == (1, None, None)


@pytest.mark.parametrize(
    ("labels", "risks", "unavailable"),
    [
        ([], [], {"auroc", "auprc", "brier", "calibration_slope"}),
        ([1, 1], [0.2, 0.4], {"auroc", "auprc", "calibration_slope"}),
        ([0, 1, 0], [0.3, 0.3, 0.3], {"calibration_slope"}),
        ([0, 0, 1], [0.1, 0.2, 0.9], {"calibration_slope"}),
        ([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.9], set()),
    ],
)
def test_a_summary_invents_nothing(labels, risks, unavailable):
    found = summary(np.array(labels, int), np.array(risks))
    assert {name for name, value in found.items() if value is None} == unavailable


def test_calibration_finds_the_slope_and_shift_put_in():
    assert calibration(*simulated(30_000, slope=0.5))["slope"] == pytest.approx(0.5, abs=0.03)
    shifted = calibration(*simulated(30_000, shift=0.7))
    assert shifted["intercept"] == pytest.approx(0.7, abs=0.04)
    assert shifted["hosmer_lemeshow"]["p"] < 0.001


def test_chi_squared_tests_match_scipy():
    labels, risks = simulated(1000)
    found, tenths = calibration(labels, risks), np.argsort(risks).reshape(10, 100)
    observed, expected = labels[tenths].sum(axis=1), risks[tenths].sum(axis=1)
    assert [decile["observed"] for decile in found["deciles"]] == observed.tolist()
    both = stats.chisquare(np.r_[observed, 100 - observed], np.r_[expected, 100 - expected], ddof=9)
    events = stats.chisquare(observed, expected, ddof=-1, sum_check=False)
    for ours, theirs in ((found["hosmer_lemeshow"], both), (found["pearson"], events)):
        assert (ours["statistic"], ours["p"]) == pytest.approx(tuple(theirs))


def test_equal_risks_share_a_decile():
    labels, risks = simulated(500)
    assert len(calibration(labels, np.where(risks > 0.3, 0.5, 0.15))["deciles"]) == 2


def test_curves():
    benefit = net_benefit(np.array([1, 1, 0, 0, 0]), np.array([0.9, 0.1, 0.2, 0.5, 0.1]))
    assert benefit[THRESHOLDS == 0.2] == pytest.approx((1 - 2 * 0.25) / 5)
    labels, risks = simulated(3000)
    roc = curves(labels, risks, risks)["roc"]
    assert metrics.auc(roc["x"], roc["y"]) == pytest.approx(metrics.roc_auc_score(labels, risks), abs=0.002)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 15)), min_size=1, max_size=60), st.integers(0, 9))
def test_no_split_divides_a_patient(rows, seed):
    labels, patients = np.array(rows).T
    held_out = holdout(labels, patients, seed)
    assert not set(patients[held_out]) & set(patients[~held_out])
    for fitted, judged in usable_folds(labels, patients, seed, 3):
        assert not set(patients[fitted]) & set(patients[judged])
        assert set(labels[fitted]) == {0, 1}
