from datetime import timedelta

import pytest
from celery import current_app
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.operations.heartbeats import Pulse
from apps.operations.models import Heartbeat
from apps.patients.models import Stay
from tests.support.metrics import samples_in

TOKEN = "m" * 32


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = TOKEN
    return lambda: client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text


@pytest.fixture
def database_down(db):
    def refuse(*_):
        raise OperationalError

    return lambda: connection.execute_wrapper(refuse)


def test_probes_answer_under_any_host_name_and_only_readiness_needs_the_database(client, database_down):
    def statuses():
        return [client.get(f"/health/{name}", HTTP_HOST="web-2").status_code for name in ("live", "ready")]

    assert statuses() == [200, 200]
    assert client.get("/sign-in/", HTTP_HOST="web-2").status_code == 400
    with database_down():
        assert statuses() == [200, 503]


def test_metrics_are_off_until_they_have_a_token_and_then_need_it(client, settings, administrator_client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN
    assert client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert administrator_client.get("/metrics").status_code == 401


def test_requests_are_counted_by_route_and_nothing_names_a_patient(admit, physician_client, scrape):
    stay = admit("MRN-4471", name="Zelda Quux", hours=2)
    counted = 'icuweb_requests_total{method="GET",route="bedside:patient",status="200"}'
    before = samples_in(scrape()).get(counted, 0)
    physician_client.get(f"/ward/{stay.uuid}/")
    physician_client.generic("MRN-4471", "/MRN-4471/")
    text = scrape()
    assert samples_in(text)[counted] == before + 1
    assert not [secret for secret in ("MRN-4471", "Zelda", str(stay.uuid), stay.unit.name) if secret in text]


def test_the_lag_is_that_of_the_bed_that_has_waited_longest(admit, scrape):
    admit(hours=2)
    Stay.objects.update(unscored_since=timezone.now() - timedelta(hours=1))
    behind = samples_in(scrape())
    assert (behind["icuweb_beds_unscored"], behind["icuweb_scoring_lag_seconds"] // 3600) == (1, 1)
    assert (
        behind["icuweb_last_delivery_timestamp_seconds"] > 0 == behind["icuweb_last_backup_timestamp_seconds"]
    )
    ward_score()
    caught_up = samples_in(scrape())
    assert (caught_up["icuweb_beds_unscored"], caught_up["icuweb_scoring_lag_seconds"]) == (0, 0)


def test_silent_processes_and_waiting_messages_are_counted(queued_tasks, scrape, tmp_path):
    Pulse(["scoring"], tmp_path / "alive").beat_if_due()
    Heartbeat.objects.create(role="jobs", process="gone", at=timezone.now() - timedelta(minutes=1))
    current_app.send_task("intake.sweep")
    found = samples_in(scrape())
    assert [found[f'icuweb_processes{{role="{role}"}}'] for role in ("scoring", "jobs", "beat")] == [1, 0, 0]
    assert [found[f'icuweb_queue_messages{{queue="{name}"}}'] for name in ("scoring", "jobs")] == [0, 1]
    assert (tmp_path / "alive").exists()


def test_without_the_database_its_figures_are_absent_not_zero(scrape, database_down):
    with database_down():
        found = samples_in(scrape())
    assert found["icuweb_database_up"] == 0
    assert "icuweb_scoring_lag_seconds" not in found


def test_without_the_database_pages_and_the_api_say_so(physician, database_down):
    client = Client(raise_request_exception=False)
    client.force_login(physician)
    with database_down():
        page = client.get("/ward/")
        answer = client.post("/api/v1/measurements", headers={"Authorization": "Bearer icuweb_x"})
    assert (page.status_code, answer.status_code) == (503, 503)
    assert "Do not rely on icuweb" in page.text
    assert "Refresh" in page
    assert "send the same request again" in answer.json()["detail"]
    assert "Retry-After" in answer
