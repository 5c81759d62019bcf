from datetime import UTC, datetime

import pytest

from ml.outcomes.registry import OUTCOMES
from tests.support.charts import WELL, at, hourly, records, stay

DAY = 24
LEFT = {"discharged_at": at(3 * DAY)}


def judged(outcome, *stays, readings=()):
    return OUTCOMES[outcome].cohort(records(stays, readings)).select("label", "reason").rows()


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({**LEFT, "hospital_death": True}, (1, None)),
        ({**LEFT, "hospital_death": False}, (0, None)),
        ({**LEFT, "discharged_to": "died"}, (1, None)),
        (LEFT, (None, "Hospital outcome unknown")),
        ({"discharged_at": at(23), "hospital_death": True}, (None, "Not in the ICU at hour 24")),
    ],
)
def test_hospital_death(facts, expected):
    assert judged("hospital-death-24h", stay(**facts)) == [expected]


def test_a_date_only_death_before_the_discharge_time_is_a_valid_record():
    left = datetime(2024, 3, 2, 9, 58, tzinfo=UTC)
    dead = stay(discharged_at=left, died_at=left.replace(hour=0, minute=0), hospital_death=True)
    assert judged("hospital-death-24h", dead) == [(1, None)]


@pytest.mark.parametrize(("hours_charted", "reached"), [(5, False), (23, True)])
def test_an_export_taken_early_in_a_stay_has_not_reached_hour_24(hours_charted, reached):
    candidates = OUTCOMES["hospital-death-24h"].candidates(records([stay()], hourly(WELL, hours_charted)))
    assert candidates["reached"].to_list() == [reached]


def test_short_follow_up_is_unknown_for_the_dead_as_for_the_living():
    short, full = {"followed_until": at(90 * DAY), **LEFT}, {"followed_until": at(400 * DAY), **LEFT}
    labels = judged(
        "one-year-death",
        stay("a", **short),
        stay("b", died_at=at(30 * DAY), **short),
        stay("c", died_at=at(200 * DAY), **short),
        stay("d", **full),
        stay("e", died_at=at(30 * DAY), **full),
        stay("f", died_at=at(380 * DAY), **full),
    )
    assert [label for label, _ in labels] == [None, None, None, 0, 1, 0]


def test_follow_up_that_stops_at_death_is_judged_by_the_datasets_closing_date():
    recent = {"admitted_at": at(300 * DAY), "discharged_at": at(303 * DAY)}
    labels = judged(
        "one-year-death",
        stay("a", followed_until=at(400 * DAY), **LEFT),
        stay("b", died_at=at(30 * DAY), followed_until=at(30 * DAY), **LEFT),
        stay("c", died_at=at(310 * DAY), **recent),
    )
    assert [label for label, _ in labels] == [0, 1, None]
