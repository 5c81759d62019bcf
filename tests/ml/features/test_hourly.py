import math
import statistics

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.features.asof import AsOf
from ml.features.engine import Feature
from tests.support.charts import at, reading, records, stay, view


def test_a_minutes_artefact_is_not_the_days_lowest_value():
    rates = [reading("heart_rate", 20 if minute == 90 else 80, minute / 60) for minute in range(180)]
    known = view(rates)
    assert Feature("heart_rate", "min", 24).values(known) == 20
    assert Feature("heart_rate", "min", 24, hourly=True).values(known) == 80


def test_an_intubated_patient_still_has_a_coma_score():
    parts = [reading("gcs_eye", 2), reading("gcs_motor", 4), reading("gcs_verbal_untestable", 1)]
    assert view([*parts, reading("gcs", 14, hour=9)]).hourly("gcs", 24).value.tolist() == [7, 14]


@settings(max_examples=20)
@given(
    st.dictionaries(st.tuples(st.sampled_from("ab"), st.integers(0, 20)), st.integers(40, 160), min_size=1)
)
def test_each_hour_up_to_the_moment_gives_its_median(rates):
    readings = [reading("heart_rate", rate, quarter / 4, name) for (name, quarter), rate in rates.items()]
    moments = pl.DataFrame({"stay_id": ["a", "b"], "moment": [at(4)] * 2})
    series = AsOf(records([stay("a"), stay("b")], readings), moments).hourly("heart_rate", None)

    hours = {}
    for (name, quarter), rate in sorted(rates.items()):
        if quarter <= 16:
            hours.setdefault(("ab".index(name), (math.ceil(quarter / 4) - 4) * 3600), []).append(rate)
    assert list(zip(series.row, series.seconds, strict=True)) == list(hours)
    assert series.value.tolist() == pytest.approx([statistics.median(some) for some in hours.values()])
