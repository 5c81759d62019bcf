import random
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.accounts.models import AuditEvent
from apps.bedside.scoring import ward_score
from apps.feed.api import predictions
from apps.registry.services import starters_install
from tests.apps.feed.support import hour, reading, values

RANGES = {
    "heart_rate": (50, 150, "/min"),
    "mean_bp": (50, 100, "mmHg"),
    "temperature": (35, 40, "Cel"),
    "gcs": (3, 15, ""),
    "bun": (8, 90, "mg/dL"),
    "creatinine": (1, 5, "mg/dL"),
    "urine_output": (10, 200, "mL"),
}
stay_numbers = count()


@pytest.fixture
def starters(db):
    starters_install()


def true_chart(rng):
    return [
        reading(rng.randint(low, high), at, name, unit=unit, measurement_id=f"{name}{at}" if at % 2 else None)
        for name, (low, high, unit) in RANGES.items()
        for at in rng.sample(range(24), 3)
    ]


def as_it_might_arrive(chart, rng):
    """Wrong values corrected once or twice, stray ones retracted, all shuffled, and some batches retried."""
    rows = []
    for row in chart:
        wrong = [row | {"value": rng.randint(*RANGES[row["variable"]][:2])} for _ in range(rng.randrange(3))]
        rows += [
            version | ({"revised_at": hour(24 + n)} if n else {}) for n, version in enumerate([*wrong, row])
        ]
        if rng.random() < 0.2:
            stray = row | {
                "time": hour(rng.random() * 24),
                "measurement_id": row["measurement_id"] and f"x{len(rows)}",
            }
            rows += [stray, stray | {"retracted": True, "revised_at": hour(28)}]
    rng.shuffle(rows)
    batches = [rows[start : start + 8] for start in range(0, len(rows), 8)]
    return batches + rng.sample(batches, 2)


def feed_both_ways(api, rng, score):
    chart = true_chart(rng)
    clean, messy = (api.admit(f"S{next(stay_numbers)}") for _ in range(2))
    api.send(*(row | {"stay_id": clean.source_id} for row in chart))
    for number, batch in enumerate(as_it_might_arrive(chart, rng)):
        api.send(*(row | {"stay_id": messy.source_id} for row in batch))
        if number == 2:
            score()
    score()
    return clean, messy


def assert_same_scores(api, clean, messy):
    def scores(stay):
        answer = api.get(f"stays/{stay.uuid}/predictions")
        assert answer["up_to_date"]
        return [(p["model"], p["risk"], p["reason"], p["explanation"]) for p in answer["predictions"]]

    assert [values(messy, name) for name in RANGES] == [values(clean, name) for name in RANGES]
    assert any(risk for _, risk, _, _ in scores(clean))
    assert scores(messy) == scores(clean)
    assert messy.snapshot.score_totals == clean.snapshot.score_totals


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers())
def test_a_messy_feed_ends_with_the_scores_of_a_clean_one(api, starters, seed):
    assert_same_scores(api, *feed_both_ways(api, random.Random(seed), ward_score))


def test_and_so_it_does_with_the_real_worker(worker, api, starters):
    assert_same_scores(api, *feed_both_ways(api, random.Random(1), worker.wait))


def test_unknown_stays_null_and_reads_are_audited(api, starters, stay):
    assert not api.get(f"stays/{stay.uuid}/predictions")["up_to_date"]
    ward_score()
    [listed] = api.get("predictions")["stays"]
    assert listed["predictions"]
    for prediction in listed["predictions"]:
        assert (prediction["risk"], prediction["explanation"]) == (None, None)
        assert prediction["reason"]
        assert prediction["validation"] == "Not validated at this site"
    reads = AuditEvent.objects.filter(
        action="predictions.read", subject=stay.uuid, actor=api.token.audit_name
    )
    assert reads.count() == 2


def test_pages_of_the_ward(api, starters, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr(predictions, "PAGE", 4)
    stays = {str(api.admit(f"S{number}").uuid) for number in range(5)}
    ward_score()
    with django_assert_max_num_queries(7):
        first = api.get("predictions")
    second = api.get(f"predictions?after={first['next_after']}")
    assert {stay["stay"] for stay in first["stays"] + second["stays"]} == stays
    assert second["next_after"] is None
    api.get("predictions?after=7", 400)
