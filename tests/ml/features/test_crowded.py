"""Reading only the last days of a monitor's values gives what reading them all would."""

import numpy as np
import polars as pl
import pytest

from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.clinical.scores.sheet import sheets
from ml.features import asof
from ml.features.derived import DERIVATIONS
from ml.features.engine import Feature, compute_features
from ml.features.statistics import STATISTICS
from tests.support.charts import at, reading, records, stay

RANGES = {
    "heart_rate": (40, 160),
    "systolic_bp": (80, 150),
    "diastolic_bp": (40, 70),
    "mean_bp": (50, 90),
    "spo2": (85, 100),
    "urea": (3, 30),
    "creatinine": (0.5, 5),
    "pao2": (60, 300),
    "fio2": (0.3, 1),
    "urine_output": (0, 100),
    "irrigant_in": (100, 500),
    "irrigant_out": (300, 900),
}
FEATURES = [
    Feature(name, statistic, hours, ending, hourly)
    for hours, ending in [(6, 0), (24, 0), (48, 36), (None, 0)]
    for name in sorted({*RANGES, *DERIVATIONS})
    for statistic in STATISTICS
    for hourly in (False, True)
]


def random_chart(random):
    """Each variable is charted at a pace of its own, on a ten-minute grid, and some results come late."""
    return [
        reading(
            name, random.uniform(*usual), hour, stay_id, available_at=at(hour + random.choice([0, 0, 30]))
        )
        for stay_id in "ab"
        for name, usual in RANGES.items()
        for hour in random.integers(0, 720, random.choice([2, 20, 300])) / 6
    ]


@pytest.mark.parametrize("seed", range(5))
def test_features_and_scores_are_the_same(seed, monkeypatch):
    random = np.random.default_rng(seed)
    some = records([stay("a"), stay("b")], random_chart(random))
    hours = [24, 48, *random.integers(0, 260, 10) / 2]
    moments = pl.DataFrame([{"stay_id": name, "moment": at(hour)} for name in "ba" for hour in hours])

    def results(crowded):
        monkeypatch.setattr(asof, "CROWDED", crowded)
        periods = [Period(asof.AsOf(some, moments), now) for now in (False, True)]
        scores = [list(sheets(score, period)) for period in periods for score in SCORES.values()]
        return compute_features(asof.AsOf(some, moments), FEATURES), scores

    (bounded, bounded_scores), (whole, whole_scores) = results(0), results(np.inf)
    np.testing.assert_array_equal(bounded, whole)
    assert bounded_scores == whole_scores


def test_a_long_monitored_stay_is_not_read_whole_for_its_last_day():
    some = records([stay()], [reading("heart_rate", 80, hour) for hour in range(1, 1001)])
    view = asof.AsOf(some, pl.DataFrame({"stay_id": ["s"], "moment": [at(900)]}))
    assert 24 <= len(view.series("heart_rate", 24)) < 30
    assert len(view.series("heart_rate")) == 900
