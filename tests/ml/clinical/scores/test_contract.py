"""What holds for every score, on any patient."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.clinical.catalogue import STAY_FACTS, variable
from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.clinical.scores.sheet import sheets
from tests.ml.clinical.scores.patients import records_of, view_of

PUBLISHED_MAXIMUM = {
    "apache2": 71,
    "saps2": 163,
    "sofa": 24,
    "lods": 22,
    "oasis": 75,
    "sofa2": 24,
    "qsofa": 3,
    "sirs": 4,
    "news2": 20,
    "swift": 64,
}
SCORED = {name for score in SCORES.values() for name in score.variables}
CHARTED = sorted(SCORED - set(STAY_FACTS) | {"sedated", "gcs_verbal_untestable", "irrigant_in"})


def random_chart(chance, first_hour, last_hour):
    def value(name):
        about = variable(name)
        low, high = about.limits
        if about.kind == "flag" or about.levels or name.startswith("gcs"):
            return chance.randint(int(low), int(high))
        return low + (high - low) * chance.random() ** 3

    return {
        name: {chance.randint(first_hour, last_hour): value(name) for _ in range(chance.randint(1, 5))}
        for name in chance.sample(CHARTED, chance.randint(0, len(CHARTED)))
    }


def all_sheets(patients, hour, now):
    period = Period(view_of(records_of(*patients), hour), now)
    return list(zip(*(sheets(score, period) for score in SCORES.values()), strict=True))


@pytest.mark.parametrize("key", SCORES)
def test_the_range_is_the_published_one(key):
    assert SCORES[key].maximum == PUBLISHED_MAXIMUM[key]


@pytest.mark.parametrize("key", SCORES)
def test_every_band_has_a_name_of_its_own(key):
    for item in SCORES[key].items:
        for criterion in item.criteria:
            assert len(set(criterion.labels)) == len(criterion.bands.edges) + 1


@pytest.mark.parametrize(("hour", "now"), [(10, False), (24, False), (40, False), (30, True)])
def test_the_total_is_the_sum_of_the_marked_bands(hour, now):
    chance = random.Random(hour)
    for scored in all_sheets([random_chart(chance, -5, 40) for _ in range(40)], hour, now):
        for sheet in json.loads(json.dumps(scored, allow_nan=False)):
            for item in sheet["items"]:
                marked = [line["bands"][line["band"]][1] for line in item["lines"] if line["reading"]]
                assert item["points"] == max(marked, default=0)
                assert marked or item["missing"]
                assert not (item["missing"] and (item["points"] or sheet["complete"]))
            assert (sheet["total"] or 0) == sum(item["points"] for item in sheet["items"]) <= sheet["maximum"]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 50), st.booleans())
def test_later_data_and_other_patients_change_nothing(seed, hour, now):
    chance = random.Random(seed)
    past, future, late, other = (
        random_chart(chance, *hours) for hours in ((-5, hour), (hour + 1, 90), (0, hour), (-5, 90))
    )
    whole = {
        name: past.get(name, {})
        | future.get(name, {})
        | {(taken, hour + 0.1): value for taken, value in late.get(name, {}).items()}
        for name in CHARTED
    }
    assert all_sheets([other, whole, other], hour, now)[1] == all_sheets([past], hour, now)[0]
