import math
import statistics

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.features.asof import AsOf
from ml.features.derived import DERIVATIONS
from ml.features.engine import Feature, compute_features
from ml.features.statistics import STATISTICS
from tests.support.charts import at, reading, records, stay, view

UNKNOWN = pytest.approx(math.nan, nan_ok=True)


def value(feature, readings, hour=24):
    return feature.values(view(readings, hour))[0]


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        ("mean", 92.5),
        ("median", 85),
        ("min", 70),
        ("max", 130),
        ("range", 60),
        ("variance", statistics.variance([80, 130, 70, 90])),
        ("first", 80),
        ("last", 90),
        ("change", 10),
        ("slope", statistics.linear_regression([0, 2, 9, 24], [80, 130, 70, 90]).slope),
        ("total", 370),
    ],
)
def test_statistics_of_the_first_day(statistic, expected):
    rates = [
        reading("heart_rate", rate, hour) for hour, rate in [(9, 70), (0, 80), (24, 90), (2, 130), (25, 200)]
    ]
    assert value(Feature("heart_rate", statistic, 24), rates) == pytest.approx(expected)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_missing_is_not_zero(statistic):
    assert value(Feature("urine_output", statistic, 24), []) == UNKNOWN


def test_a_rolling_day_of_hourly_urine_has_24_entries():
    urine = [reading("urine_output", 10, hour) for hour in range(60)]
    assert value(Feature("urine_output", "total", 24), urine, hour=40) == 240


def test_a_result_is_usable_only_once_it_is_available():
    lactate = [reading("lactate", 4, hour=0.75, available_at=at(2))]
    assert [value(Feature("lactate"), lactate, hour) for hour in (0, 1, 2)] == [UNKNOWN, UNKNOWN, 4]


def test_a_state_holds_until_it_changes():
    support = [reading("ventilated", 1, 2), reading("ventilated", 0, 30)]
    assert [value(Feature("ventilated", "max", 6), support, hour) for hour in (1, 24, 35, 36)] == [
        UNKNOWN,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize(("fio2", "ratio"), [(0.4, 200), (40, 200), (1, 80), (4, UNKNOWN), (1000, UNKNOWN)])
def test_the_oxygen_ratio_uses_the_fio2_in_force_at_the_gas(fio2, ratio):
    gas = [reading("fio2", fio2, 1), reading("pao2", 80, 5), reading("fio2", 0.3, 6)]
    assert value(Feature("pf_ratio"), gas) == ratio


def test_a_ventilators_fio2_does_not_outlast_extubation():
    chart = [reading("fio2", 0.8, 1), reading("oxygen_support", 1, 4), reading("pao2", 80, 5)]
    assert value(Feature("pf_ratio"), chart) == UNKNOWN
    assert value(Feature("pf_ratio"), [*chart, reading("fio2", 0.32, 4)]) == 250


@pytest.mark.parametrize(
    ("entries", "urine"),
    [
        ([("irrigant_in", 3000, 2), ("irrigant_out", 3800, 3)], 800),
        ([("irrigant_in", 3000, 2), ("irrigant_out", 3800, 2), ("urine_output", 50, 2)], 850),
        ([("irrigant_in", 3000, 2)], UNKNOWN),
        ([("urine_output", 50, 1), ("irrigant_in", 3000, 2)], UNKNOWN),
        ([("irrigant_in", 3000, 2), ("irrigant_out", 2500, 3)], UNKNOWN),
    ],
)
def test_bladder_irrigation_never_looks_like_anuria(entries, urine):
    assert value(Feature("urine_output", "total", 24), [reading(*entry) for entry in entries]) == urine


def test_a_recorded_value_wins_over_a_derived_one():
    pressures = [
        reading(name, v, hour) for hour in (1, 2) for name, v in [("systolic_bp", 120), ("diastolic_bp", 60)]
    ]
    series = view([*pressures, reading("mean_bp", 75, 2)]).series("mean_bp")
    assert series.value.tolist() == [80, 75]


def test_urea_and_gcs_components_stand_in_for_their_totals():
    parts = [
        reading("gcs_eye", 3),
        reading("gcs_verbal", 4),
        reading("gcs_motor", 6),
        reading("gcs_motor", 1, 2),
    ]
    assert value(Feature("gcs", "min", 24), parts) == 13
    assert value(Feature("bun"), [reading("urea", 10)]) == 28


VALUES = {
    "heart_rate": (60, 140),
    "systolic_bp": (80, 150),
    "diastolic_bp": (40, 70),
    "pao2": (60, 300),
    "fio2": (0.3, 1),
    "oxygen_support": (0, 4),
    "urine_output": (0, 100),
    "irrigant_in": (100, 500),
    "irrigant_out": (300, 900),
}
FEATURES = [
    Feature(name, statistic, hours, ending)
    for name in sorted({*VALUES, *DERIVATIONS})
    for statistic in STATISTICS
    for hours, ending in [(None, 0), (12, 3)]
]


@st.composite
def charted(draw, earliest_available=0):
    name, hour = draw(st.sampled_from(sorted(VALUES))), draw(st.integers(0, 30))
    available = max(hour + draw(st.integers(0, 3)), earliest_available)
    chosen = draw(st.sampled_from(VALUES[name]))
    return reading(name, chosen, hour, draw(st.sampled_from("ab")), available_at=at(available))


def features_at(some, *pairs):
    moments = pl.DataFrame(
        [(name, at(hour)) for name, hour in pairs], schema=["stay_id", "moment"], orient="row"
    )
    return compute_features(AsOf(some, moments), FEATURES)


@given(st.lists(charted(), max_size=40), st.lists(charted(earliest_available=25), max_size=20))
def test_changing_anything_later_changes_nothing(chart, later):
    known = [row for row in chart if row["available_at"] <= at(24)]
    fate = {"discharged_at": at(120), "discharged_to": "died", "died_at": at(120), "hospital_death": True}
    billed = [{"stay_id": "a", "system": "icd9", "code": "995.92"}]
    before = records([stay("a"), stay("b")], known)
    after = records([stay("a", **fate), stay("b")], chart + later, billed)
    np.testing.assert_array_equal(
        features_at(before, ("a", 24), ("b", 24)), features_at(after, ("a", 24), ("b", 24))
    )


@given(st.lists(charted(), max_size=40))
def test_a_row_is_the_same_alone_as_in_a_batch(chart):
    some, pairs = records([stay("a"), stay("b")], chart), [("b", 30), ("a", 12), ("b", 5)]
    np.testing.assert_array_equal(
        features_at(some, *pairs), np.vstack([features_at(some, pair) for pair in pairs])
    )
