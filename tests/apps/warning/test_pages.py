from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import AuditEvent
from apps.bedside.scoring import ward_score
from apps.intake.services import delivery_import
from apps.patients.models import Dataset
from apps.registry.services import model_activate
from apps.registry.training import model_train
from apps.warning.models import Alert, Budget, TradeOff
from apps.warning.tasks import measure
from ml.learners.method import Settings
from tests.support.charts import source
from tests.support.hourly import NORMAL, SHOCKED, cohort_rows


@pytest.fixture
def past(unit):
    dataset = Dataset.objects.create(name="past")
    delivery_import(
        dataset=dataset,
        source=source(*cohort_rows(30, hospital=unit.hospital.name, unit=unit.name)),
        actor="test",
    )
    return dataset


def pages_showing(stay):
    return [reverse("warning:inbox"), reverse("bedside:board"), reverse("bedside:patient", args=[stay.uuid])]


def test_only_the_units_physicians_see_or_answer_an_alert(
    bed, unit, client_for, other_physician, administrator, data_staff
):
    alert = bed.chart((SHOCKED, 3)).alert
    urls = [reverse("warning:answer", args=[alert.uuid])]
    urls += [reverse(f"warning:{route}", args=[unit.uuid]) for route in ("budget", "measure")]
    for user, status in ((other_physician, 404), (administrator, 403), (data_staff, 403)):
        client = client_for(user)
        assert [client.post(url, {"episodes": 10}).status_code for url in urls] == [status] * 3
        assert "Ada" not in client.get(reverse("warning:inbox"), {"unit": unit.uuid}).text
    assert Alert.objects.get().state == "open"
    assert not Budget.objects.exists()


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        ({}, "acknowledged"),
        ({"hours": 2}, "snoozed"),
        ({"reason": "wrong_data"}, "dismissed"),
        ({"hours": 999}, "open"),
        ({"hours": "x"}, "open"),
        ({"reason": ""}, "open"),
        ({"reason": "\0"}, "open"),
    ],
)
def test_answers_are_checked_and_audited(bed, client_for, physician, sent, state):
    alert = bed.chart((SHOCKED, 3)).alert
    page = client_for(physician).post(reverse("warning:answer", args=[alert.uuid]), sent, follow=True).text
    assert "&lt;b&gt;Ada" in page
    assert Alert.objects.get().state == state
    assert ("notice error" in page) == (state == "open")
    recorded = AuditEvent.objects.filter(actor=physician.username, subject=alert.uuid)
    assert [event.action for event in recorded] == [f"alert.{state}"] * (state != "open")
    assert AuditEvent.objects.filter(action="stay.listed", subject=alert.stay.uuid).exists()


def test_a_silent_feed_or_a_stopped_worker_never_looks_calm(bed, set_clock, client_for, physician):
    stay = bed.chart((NORMAL, 3), ({}, 5)).stay
    for words in ("No recent data", "Out of date"):
        client = client_for(physician)
        for url in pages_showing(stay):
            assert f'sepsis-unknown">{words}' in client.get(url).text
        set_clock(timezone.now() + timedelta(hours=2))


def test_a_patient_who_meets_sepsis_3_is_shown_so_and_not_as_a_silent_feed(bed, client_for, physician):
    stay = bed.chart((NORMAL | {"culture_taken": 1, "antibiotics": 1, "platelets": 90}, 1), (NORMAL, 2)).stay
    client = client_for(physician)
    showing = {url for url in pages_showing(stay) if "Meets Sepsis-3" in client.get(url).text}
    assert showing == {*pages_showing(stay)} - {reverse("warning:inbox")}


def test_a_unit_measures_its_own_trade_off_and_sets_a_budget(bed, past, unit, client_for, physician):
    before = bed.chart((NORMAL, 3)).threshold
    client, url = client_for(physician), reverse("warning:budget", args=[unit.uuid])
    assert "not this unit's own" in client.get(url).text
    for _ in range(2):
        client.post(reverse("warning:measure", args=[unit.uuid]), {"dataset": past.uuid})
    measure(TradeOff.objects.get().pk)
    page = client.get(url).text
    for words in ("30 stays in “past”, 10 with an onset", "SIRS ≥ 2", "qSOFA ≥ 2", "NEWS2 ≥ 5"):
        assert words in page

    for refused in ("", "nan", "-1", "1e9"):
        assert "notice error" in client.post(url, {"episodes": refused}, follow=True).text
    assert bed.deliver().threshold == before
    client.post(url, {"episodes": 15})
    ward_score()
    assert bed.deliver().threshold == Budget.objects.get(episodes=15).threshold != before


def test_a_local_model_has_a_report_and_inherits_the_budget(bed, past, unit, client_for, physician):
    bed.chart((NORMAL, 3))
    client = client_for(physician)
    client.post(reverse("warning:budget", args=[unit.uuid]), {"episodes": 15})
    version = model_train(
        name="own", outcome="sepsis-onset", dataset=past, settings=Settings(), actor="test", say=print
    )
    assert "Septic patients caught" in client.get(version.get_absolute_url()).text
    model_activate(version=version, actor="test")
    watch = bed.deliver()
    assert watch.model == version
    assert watch.threshold != Budget.objects.get().threshold
