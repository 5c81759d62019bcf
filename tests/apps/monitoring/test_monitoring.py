from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from apps.monitoring import tasks
from apps.monitoring.models import Checkup, Finding
from apps.patients.models import Delivery, Stay
from apps.registry.services import model_activate, model_shadow, model_store
from apps.warning.models import Alert, Watch
from ml.localising.drift import Profiler
from ml.outcomes.registry import SEPSIS_ONSET
from tests.support.charts import reading, records, stay
from tests.support.localising import hospital_rows, lactate_model

BEDS = list("abcde")


@pytest.fixture
def chart(send, unit):
    admitted = timezone.now() - timedelta(hours=72)
    send([stay(bed, admitted_at=admitted, hospital=unit.hospital.name, unit=unit.name) for bed in BEDS])

    def chart(hours_ago, beds=BEDS, **values):
        send([], [reading(n, v, 72 - hours_ago, bed, admitted) for bed in beds for n, v in values.items()])

    return chart


def found():
    tasks.feed()
    return [(finding.kind, finding.text) for finding in Finding.objects.open()]


def wait(minutes):
    Delivery.objects.update(delivered_at=F("delivered_at") - timedelta(minutes=minutes))


def test_a_quiet_feed_is_reported_within_the_hour_and_clears(chart, data_staff_client, settings):
    chart(2, heart_rate=80)
    wait(40)
    assert not found()
    [every] = [
        e["schedule"] for e in settings.CELERY_BEAT_SCHEDULE.values() if e["task"] == "monitoring.feed"
    ]
    wait(20 - every / 60)
    assert [kind for kind, _ in found()] == [kind for kind, _ in found()] == ["quiet"]
    assert "The feed needs attention" in data_staff_client.get(reverse("registry:models")).text
    chart(0.1, heart_rate=80)
    assert not found()


def test_an_hourly_feed_is_not_quiet_between_its_batches(chart):
    for hours_ago in (4, 3, 2):
        chart(hours_ago, heart_rate=80)
        wait(60)
    assert not found()
    wait(35)
    assert found()


def test_a_change_of_unit_is_reported_until_someone_mends_it(chart, data_staff_client):
    chart(5, paco2=40, lactate=1.5, heart_rate=80)
    chart(0.3, beds="a", lactate=9)
    chart(0.2, beds="bcde", lactate=1.4, heart_rate=95)
    assert not found()
    chart(0.1, lactate=13.5)
    [(kind, text)] = found()
    assert (kind, text.startswith("Lactate"), "9 times" in text) == ("scale", True, True)
    chart(0.05, lactate=1.5)
    assert found()
    data_staff_client.post(reverse("monitoring:close", args=[Finding.objects.get().uuid]))
    assert not found()


def test_a_change_of_unit_that_makes_values_impossible_is_reported(chart):
    chart(0.1, heart_rate=80, creatinine=88)
    [(kind, text)] = found()
    assert (kind, "set aside for 5 patients" in text) == ("scale", True)


def test_alerts_far_over_budget_are_reported(chart):
    chart(0.1, heart_rate=80)
    version = model_store(name="warner", file=lactate_model().to_bytes(), dataset=None, actor="test")
    version.outcome, version.state, version.card = SEPSIS_ONSET, "active", {"details": {"budget": 20}}
    version.save()
    now, common = timezone.now(), {"model": version, "threshold": 0.1, "changes": {}}
    for each in Stay.objects.all():
        Watch.objects.create(
            stay=each, hours=72, is_septic=False, risks=[], in_episode=[], first_risks=[], **common
        )
    assert not found()
    for each in Stay.objects.all():
        for hour in (1, 2, 3):
            Alert.objects.create(stay=each, hour=hour, raised_at=now, ended_at=now, risk=0.2, **common)
    [(_, text)] = found()
    assert "100 sepsis alerts per 100 patient-days this week, against a budget of 20" in text


def test_active_and_shadow_models_are_followed_but_only_active_ones_raise_findings(send, physician_client):
    send(*hospital_rows(400))
    elsewhere = Profiler()
    elsewhere.add(records(*hospital_rows(200, age=40)))
    wrong = lactate_model(intercept=-4.5)
    wrong.card["profile"] = elsewhere.profile(["age", "lactate"])
    active, shadow = (model_store(name=n, file=wrong.to_bytes(), dataset=None, actor="test") for n in "ab")
    model_activate(version=active, actor="test")
    model_shadow(version=shadow, actor="test")
    tasks.models()
    assert [checkup.result["stays"] for checkup in Checkup.objects.all()] == [400, 400]
    findings = dict(Finding.objects.values_list("kind", "text"))
    assert Finding.objects.count() == 2
    assert findings["performance"].startswith("a v1: Its risks are too low")
    assert findings["drift"].endswith("a v1 learned from: Age.")
    assert "Shadow" in physician_client.get(reverse("monitoring:overview")).text
    page = physician_client.get(reverse("monitoring:model", args=[active.uuid]))
    assert "Drifted" in page.text
    assert page.context["trends"][1].plot["data"][1]["y"][0] > 2

    model_activate(
        version=model_store(name="c", file=lactate_model().to_bytes(), dataset=None, actor="test"),
        actor="test",
    )
    tasks.models()
    assert not Finding.objects.open().exists()
