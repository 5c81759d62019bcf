import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.features.engine import Feature
from ml.hourly import best, challenge, easy_ensemble
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from tests.support.charts import at, reading, records, stay
from tests.support.hourly import FEVERISH, course

EVERY_FEATURE = list({*best.METHOD.features, *challenge.METHOD.features, *easy_ensemble.XGBOOST.features})
RANGES = {"heart_rate": (40, 160), "temperature": (35, 41), "systolic_bp": (70, 180), "wbc": (2, 30)}


def grid_of(readings, stays=None):
    known = records(stays or [stay()], readings)
    return Grid.of(known, with_hours(known).sort("stay_id"), MEASURED)


def column(readings, name="heart_rate"):
    return [None if np.isnan(value) else round(float(value), 2) for value in grid_of(readings).columns[name]]


def test_an_hour_holds_the_median_of_the_values_up_to_its_end():
    values = {0: 70, 0.5: 200, 1: 80, 1.01: 90, 3.5: 60}
    assert column([reading("heart_rate", value, hour) for hour, value in values.items()]) == [
        80,
        90,
        None,
        60,
    ]


def test_a_value_counts_when_it_became_available_unless_stale_by_then():
    late = [
        reading("heart_rate", 80, 1, available_at=at(2.5)),
        reading("heart_rate", 99, 1.5, available_at=at(6)),
    ]
    assert column(late) == [None, None, 80, None, None, None]


def test_a_recent_result_from_before_admission_counts_in_the_first_hour():
    assert column([reading("wbc", 14, -5), reading("wbc", 30, -100), reading("heart_rate", 80)], "wbc") == [
        14
    ]


def test_derived_variables_fill_in_for_recorded_ones():
    assert column([reading("systolic_bp", 120), reading("diastolic_bp", 60)], "mean_bp") == [80]
    assert column([reading("urea", 10)], "bun") == [28]


@pytest.mark.parametrize("hours", [3, 6, 24, None])
def test_windows_agree_with_pandas(hours):
    random, lengths = np.random.default_rng(0), [1, 40, 7, 33]
    values = np.where(random.random(sum(lengths)) < 0.5, np.nan, random.normal(90, 15, sum(lengths)))
    grid = Grid(pl.DataFrame({"hours": lengths}), {"heart_rate": values.astype(np.float32)})
    stays = grid.timeline.stay
    window = (
        pd.Series(values).groupby(stays).ffill(limit=8).groupby(stays).rolling(hours or 99, min_periods=1)
    )
    expected = {name: getattr(window, name)() for name in ("mean", "median", "min", "max")}
    expected["variance"] = window.var(ddof=0)
    found = compute_hourly(grid, [Feature("heart_rate", name, hours) for name in expected])
    np.testing.assert_allclose(found, np.column_stack(list(expected.values())), atol=1e-3)


def test_easy_ensemble_carries_three_hours_and_then_takes_the_mean():
    grid = grid_of([reading("heart_rate", 100, 2)], [stay(discharged_at=at(7))])
    features = [
        Feature("heart_rate"),
        Feature("heart_rate", "change", 1),
        Feature("heart_rate", "second_change", 1),
    ]
    assert compute_hourly(grid, features, {"heart_rate": 80}).T.tolist() == [
        [80, 100, 100, 100, 100, 80, 80],
        [0, 20, 0, 0, 0, -20, 0],
        [0, 20, -20, 0, 0, -20, 20],
    ]


def test_no_feature_of_best_tells_how_long_a_steady_patient_has_stayed():
    steady = grid_of(course((FEVERISH | {"wbc": 14, "fio2": 0.4}, 120)))
    matrix = compute_hourly(steady, best.METHOD.features)
    np.testing.assert_allclose(matrix, np.tile(matrix[0], (120, 1)), atol=1e-4)


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(1, 29), st.booleans())
def test_neither_later_values_nor_other_stays_change_a_feature(seed, cut, imputes):
    random, means = np.random.default_rng(seed), dict.fromkeys(MEASURED, 1.0) if imputes else None

    def chart(stay_id):
        return [
            reading(name, random.uniform(*span), hour, stay_id, available_at=at(hour + random.choice([0, 2])))
            for name, span in RANGES.items()
            for hour in random.uniform(0, 28, 25)
        ]

    own = chart("b")
    whole = grid_of(chart("a") + own, [stay(name, discharged_at=at(30)) for name in "ab"])
    short = grid_of(
        [row for row in own if row["available_at"] <= at(cut)], [stay("b", discharged_at=at(cut))]
    )
    np.testing.assert_array_equal(
        compute_hourly(short, EVERY_FEATURE, means),
        compute_hourly(whole, EVERY_FEATURE, means)[30 : 30 + cut],
    )
