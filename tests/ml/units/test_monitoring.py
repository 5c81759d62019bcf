import numpy as np
import pytest

from ml.units.monitoring import EWMA_FALSE_ALARMS, cusum, cusum_limit, ewma, trend


def patients(count, shape, odds=1):
    random = np.random.default_rng(0)
    risks = random.beta(*shape, count)
    return (random.random(count) < odds * risks / (1 + (odds - 1) * risks)).astype(float), risks


@pytest.mark.parametrize("shape", [(1, 40), (1, 6), (2, 3)])
def test_the_cusum_keeps_its_false_alarm_rate(shape):
    died, risks = patients(1_000_000, shape)
    limit = cusum_limit(risks[:20_000], run_length=2000)
    assert (cusum(died, risks, limit) >= limit).sum() == pytest.approx(500, rel=0.12)


def test_the_cusum_soon_notices_doubled_odds():
    died, risks = patients(50_000, (1, 6), odds=2)
    limit = cusum_limit(risks)
    assert len(died) / (cusum(died, risks, limit) >= limit).sum() < 200


@pytest.mark.parametrize("shape", [(1, 20), (1, 4)])
def test_the_ewma_keeps_its_false_alarm_rate(shape):
    lines = ewma(*patients(1_000_000, shape))
    outside = (lines["observed"] < lines["low"]) | (lines["observed"] > lines["high"])
    assert outside.mean() == pytest.approx(EWMA_FALSE_ALARMS, rel=0.25)


def test_no_step_of_a_chart_is_a_few_deaths():
    died, risks = patients(900, (1, 12))
    months = np.arange(900) // 25
    lines = trend(died, risks, months)
    assert np.bincount(np.searchsorted(lines["months"], months), died).min() >= 8
    assert lines["vlad"][-1] == round(risks.sum() - died.sum())
    assert trend(died[:60], risks[:60], months[:60]) is None
