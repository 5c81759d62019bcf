from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.discharge.features import discharge_features
from ml.features.engine import Feature, compute_features
from ml.outcomes.episodes import episodes
from ml.outcomes.registry import find_outcome
from ml.sources.reading import read_records
from tests.support.charts import ADMITTED, at, reading, records
from tests.support.discharges import icu

ALONE, COMBINED = find_outcome("readmission-7d"), find_outcome("readmission-or-death-7d")
IN_HOSPITAL = {"hospital_discharged_at": None, "hospital_death": None}
NOW = (datetime.now(UTC) - ADMITTED) / timedelta(hours=1)


def died(hour):
    return {"hospital_discharged_at": at(hour), "hospital_death": True}


def verdicts(outcome, stays, readings=()):
    cohort = outcome.cohort(records(stays, readings))
    return {row["stay_id"]: row["reason"] or row["label"] for row in cohort.iter_rows(named=True)}


@pytest.mark.parametrize(
    ("stays", "alone", "combined"),
    [
        ([icu("a", 0, 24)], 0, 0),
        ([icu("a", 0, 30, "step_down"), icu("b", 198, 210)], 1, 1),
        ([icu("a", 0, 30), icu("b", 198.1, 210)], 0, 0),
        ([icu("a", 0, 30), icu("b", 60, 90, admission_id="another")], 0, 0),
        ([icu("a", 0, 30), icu("b", 60, 90, patient="q")], 0, 0),
        ([icu("a", 0, 30, "step_down"), icu("b", 30, 90, unit="Step-down")], 0, 0),
        ([icu("a", 0, 30, admission_id=None), icu("b", 60, 90, admission_id=None)], 1, 1),
        (
            [
                icu("a", 0, 30, admission_id=None, hospital_discharged_at=at(40)),
                icu("b", 60, 90, admission_id=None),
            ],
            0,
            0,
        ),
        ([icu("a", 0, 30, **died(100))], "Died within 14 days without readmission", 1),
        ([icu("a", 0, 30, **died(300))], "Died within 14 days without readmission", 0),
        ([icu("a", 0, 30, **died(400))], 0, 0),
        ([icu("a", 0, 30, **died(90)), icu("b", 60, 90, "died", **died(90))], 1, 1),
        (
            [icu("a", 0, 30, hospital_discharged_at=at(50), died_at=at(90))],
            "Died within 14 days without readmission",
            1,
        ),
        (
            [icu("a", 0, 30, hospital_discharged_at=at(50), hospital_death=None)],
            0,
            "Survival to day 7 unknown",
        ),
        ([icu("a", 0, 30, **IN_HOSPITAL), icu("b", 0, 30, patient="q")], 0, 0),
    ],
)
def test_labels(stays, alone, combined):
    assert (verdicts(ALONE, stays)["a"], verdicts(COMBINED, stays)["a"]) == (alone, combined)


@pytest.mark.parametrize(
    ("stays", "reason"),
    [
        ([icu("a", 0, 23.9)], "ICU stay under 24 h"),
        ([icu("a", 0, 30, "home")], "Not discharged to a ward"),
        ([icu("a", 0, 30, "died", **died(30))], "Died in the ICU"),
        ([icu("a", 0, 30, None)], "Destination unknown"),
        ([icu("a", 0, None, None)], "No discharge"),
        ([icu("a", 0, 30, unit="Neuro Intermediate")], "Step-down stay"),
        ([icu("a", 0, 30, **IN_HOSPITAL)], "Too recent"),
        ([icu("a", 0, 30, followed_until=at(90), **IN_HOSPITAL), icu("b", 0, 30, patient="q")], "Too recent"),
        # Counting an early readmission while its quiet peers wait would inflate the rate.
        (
            [icu("a", NOW - 100, NOW - 60, **IN_HOSPITAL), icu("b", NOW - 9, None, None, **IN_HOSPITAL)],
            "Too recent",
        ),
    ],
)
def test_every_exclusion_says_why(stays, reason):
    assert verdicts(COMBINED, stays)["a"].startswith(reason)


def test_only_comfort_care_in_force_at_discharge_is_palliative():
    def verdict(hour):
        return verdicts(ALONE, [icu("a", 0, 30)], [reading("treatment_limit", 2, hour, stay_id="a")])["a"]

    assert (verdict(20), verdict(30.5)) == ("Palliative discharge (comfort care)", 0)


def test_the_settings_can_keep_short_stays():
    assert verdicts(ALONE.under({"short_stays": True}), [icu("a", 0, 6), icu("b", 30, 40)]) == {
        "a": 1,
        "b": 0,
    }


@pytest.mark.parametrize(
    ("to", "gap", "is_one"), [("icu", 0, True), ("icu", 12, True), ("ward", 1, True), ("ward", 2, False)]
)
def test_a_transfer_is_one_episode_under_its_last_stay(to, gap, is_one):
    found = verdicts(ALONE, [icu("a", 0, 25, to), icu("b", 25 + gap, 40, unit="Other ICU")])
    assert found["b"] == (0 if is_one else "ICU stay under 24 h")
    assert str(found["a"]).startswith("Transferred" if is_one else "1")


def test_features_cover_the_whole_episode():
    ventilation = [
        reading("ventilated", value, hour, stay_id="a") for hour, value in ((0, 1), (8, 0), (15, 0))
    ]
    some = records(
        [icu("a", 0, 20, "icu"), icu("b", 20, 30)], [*ventilation, reading("lactate", 3, 5, stay_id="a")]
    )
    view = ALONE.view(some, ALONE.candidates(some).filter(stay_id="b"))
    wanted = [Feature("hours_in_icu"), Feature("ventilated", "hours_off"), Feature("lactate")]
    assert compute_features(view, wanted).tolist() == [[30, 22, 3]]


@settings(max_examples=10)
@given(st.sampled_from(["ward", "step_down", "home", "died"]), st.floats(32, 300), st.integers(40, 180))
def test_features_ignore_the_destination_and_everything_later(to, back, pulse):
    def features(stays, later=()):
        some = records(stays, [reading("heart_rate", 80, 29, stay_id="a"), *later])
        view = ALONE.view(some, ALONE.candidates(some).filter(stay_id="a"))
        return compute_features(view, discharge_features(["heart_rate", "ventilated", "lactate"]))

    later = [
        reading("heart_rate", pulse, 30.1, stay_id="a"),
        reading("lactate", 9, 29, stay_id="a", available_at=at(31)),
        reading("ventilated", 1, 29, stay_id="b"),
    ]
    changed = features([icu("a", 0, 30, to, **died(400)), icu("b", back, 400, **died(400))], later)
    np.testing.assert_array_equal(changed, features([icu("a", 0, 30)]))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30)), min_size=1, max_size=5), st.randoms())
def test_episodes_do_not_depend_on_the_order_of_rows(spans, random):
    ends = np.cumsum(spans).reshape(-1, 2).tolist()
    stays = records([icu(f"s{number}", *span) for number, span in enumerate(ends)]).stays
    found = episodes(stays.sample(fraction=1, shuffle=True, seed=random.randint(0, 99))).sort("admitted_at")
    assert found.height == 1 + sum(gap > 1 for gap, _ in spans[1:])
    assert found["readmitted_at"].to_list() == [*found["episode_started_at"][1:], None]


def test_the_eicu_demo_agrees_with_rule_derived_labels(open_data):
    parts = list(
        read_records(open_data / "eicu-demo" / f"{name}.csv.gz" for name in ("patient", "carePlanGeneral"))
    )
    ours = COMBINED.judge(pl.concat(map(COMBINED.candidates, parts)))
    theirs = pl.read_csv(open_data / "cross-checks/eicu_readmission_labels.csv").select(
        stay_id=pl.col("last_patientunitstayid").cast(pl.String),
        expected=pl.col("readmit_7d") + pl.col("died_7d_without_readmit"),
    )
    both = theirs.join(ours, on="stay_id")
    assert both["label"].count() == ours["label"].count()
    assert (both["label"] == both["expected"]).all()
    assert dict(both["reason"].drop_nulls().value_counts().rows()) == {
        "Palliative discharge (comfort care)": 13,
        "Survival to day 7 unknown": 15,
    }
