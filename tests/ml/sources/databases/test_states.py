import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.records import STAYS, conform
from ml.sources.databases import deferral
from ml.sources.databases.code_map import EVENTS
from ml.sources.databases.states import settle
from tests.support.charts import at

HOURS = st.integers(0, 12)
BAGS = st.lists(
    st.tuples(st.sampled_from("ab"), HOURS, st.integers(1, 6), st.integers(1, 5)), min_size=1, max_size=8
)
CHARTED = st.lists(
    st.tuples(
        st.sampled_from(["oxygen_support", "dopamine", "sedated"]),
        st.sampled_from("xy"),
        HOURS,
        st.integers(0, 4),
    ),
    min_size=1,
    max_size=8,
)


def settled(events):
    rows = pl.DataFrame([{"stay_id": "a", "unit": "mcg/kg/min"} | event for event in events], schema=EVENTS)
    stays = conform(pl.DataFrame({"stay_id": ["a", "b"]}), STAYS)
    columns = ("stay_id", "variable", "time", "available_at", "value")
    return {row for batch in settle([rows[:3], rows[3:]], stays) for row in batch.select(columns).rows()}


@settings(max_examples=40)
@given(BAGS)
def test_the_dose_is_always_the_sum_of_the_bags_running(bags):
    events = [
        {
            "stay_id": stay,
            "variable": "dopamine",
            "time": at(start),
            "until": at(start + hours),
            "value": rate,
        }
        for stay, start, hours, rate in bags
    ]

    def running(stay, hour):
        return sum(
            rate for whose, start, hours, rate in bags if whose == stay and start <= hour < start + hours
        )

    changes = {(stay, hour) for stay, start, hours, _ in bags for hour in (start, start + hours)}
    assert settled(events) == {(s, "dopamine", at(hour), at(hour), running(s, hour)) for s, hour in changes}


@settings(max_examples=40)
@given(CHARTED, HOURS)
def test_later_charting_changes_nothing_that_was_known(charted, now):
    events = [
        {"variable": name, "course": course, "time": at(hour), "value": value, "lapse_hours": 3}
        for name, course, hour, value in charted
    ]

    def known(events):
        return {row for row in settled(events) if row[3] <= at(now)}

    assert known(events) == known([event for event in events if event["time"] <= at(now)])


def test_stays_are_resolved_alike_in_any_number_of_parts(monkeypatch):
    events = [
        {"stay_id": stay, "variable": "dopamine", "time": at(hour), "until": at(9), "value": 2}
        for stay in "ab"
        for hour in (1, 2)
    ]
    together = settled(events)
    monkeypatch.setattr(deferral, "_STAYS_PER_PART", 1)
    assert settled(events) == together
    assert ("b", "dopamine", at(2), at(2), 4) in together
