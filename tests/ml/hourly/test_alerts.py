import numpy as np
import polars as pl
import pytest

from ml.clinical.scores.registry import SCORES
from ml.features.asof import AsOf
from ml.hourly.comparators import COMPARATORS, comparator_triggers, hour_ends
from ml.hourly.episodes import risk_alert_on
from ml.hourly.grid import Grid, with_hours
from ml.hourly.timeline import Timeline
from ml.hourly.tradeoff import alert_figures, point_within
from ml.hourly.utility import utility
from tests.support.charts import at, reading, records, stay


def flags(text):
    return np.array([character == "1" for character in text.replace(";", "")])


@pytest.mark.parametrize(
    ("labels", "alerts", "official"),
    [
        ("000011", "001111", 0.8125),
        ("000011;0000", "000000;1111", -0.045),
        ("000000001111111111;000", "100000000000111111;010", 0.5847619048),
    ],
)
def test_utility_gives_the_official_scorers_values(labels, alerts, official):
    hours = [
        np.arange(len(own)) - (own.index("1") + 6 if "1" in own else np.inf) for own in labels.split(";")
    ]
    assert utility(np.concatenate(hours), flags(alerts)) == pytest.approx(official, abs=1e-9)


@pytest.mark.parametrize(
    ("risks", "expected"),
    [
        (".H.......", "011111100"),
        ("H.....H......", "1111111111110"),
        ("Hnnnnnnn......", "11111111111110"),
        ("nnnn", "0000"),
        ("H???????......", "11111111111110"),
        ("H......n", "11111100"),
        ("..H;...", "001;000"),
    ],
)
def test_an_episode_ends_after_six_quiet_hours(risks, expected):
    levels = {"H": 0.1, "n": 0.099, ".": 0.01, "?": np.nan}
    timeline = Timeline([len(own) for own in risks.split(";")])
    values = np.array([levels[level] for level in risks.replace(";", "")])
    assert (risk_alert_on(timeline, values, 0.1, np.ones(len(values), bool)) == flags(expected)).all()


def test_the_figures_of_a_worked_example():
    patients = {"000111111111000000000": 22, "000000000000000001111": 22, "110000000000000": 16, "010": None}
    patients |= {"000000000000": None}
    grid = Grid(pl.DataFrame({"hours": list(map(len, patients)), "onset": list(patients.values())}), {})
    assert alert_figures(grid, flags("".join(patients))) == pytest.approx(
        {
            "caught": 2 / 3,
            "newly_raised": 1 / 3,
            "lead_hours": (18 + 4) / 2,
            "episodes": 4 / 3 * 100,
            "hours_in_alert": 16 / 72,
            "others_alerted": 1 / 2,
            "ppv": 2 / 4,
        }
    )


@pytest.mark.parametrize(("budget", "threshold"), [(1, 0.3), (15, 0.25), (20, 0.2), (99, 0.1)])
def test_a_budget_is_read_off_the_curve(budget, threshold):
    points = [{"threshold": t, "episodes": e, "caught": None} for t, e in ((0.3, 10), (0.2, 20), (0.1, 40))]
    assert point_within(points, {"episodes": budget})["threshold"] == pytest.approx(threshold)


def test_the_comparators_are_the_classic_scores_as_of_each_hour():
    random = np.random.default_rng(0)
    ranges = {"heart_rate": (60, 125), "respiratory_rate": (12, 30), "systolic_bp": (80, 130), "wbc": (5, 18)}
    readings = [
        reading(name, random.uniform(*span), hour, stay_id, available_at=at(hour + random.choice([0, 3])))
        for stay_id in "ab"
        for name, span in ranges.items()
        for hour in random.uniform(0, 40, 20)
    ]
    known = records([stay("a"), stay("b")], readings)
    stays = with_hours(known)
    for key, triggers in comparator_triggers(known, stays).items():
        totals = SCORES[key].totals(AsOf(known, hour_ends(stays)), now=True)
        assert triggers.any()
        assert (triggers == (totals >= COMPARATORS[key])).all()
