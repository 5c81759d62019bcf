"""One started stack for all these tests: the compose file's commands, behind the real proxy."""

import re
import subprocess
import sys

import psutil
import pytest

from tests.support.faults import Drill
from tests.support.metrics import samples_in
from tests.support.outside import Caller, signed_in
from tests.support.processes import ICUWEB
from tests.support.stack import ROOT, stack
from tests.support.tables import STAYS
from tests.support.waiting import wait_until

TOKEN = "m" * 32


@pytest.fixture(scope="module")
def site():
    with stack(ICUWEB_METRICS_TOKEN=TOKEN, ICUWEB_WEB_PROCESSES=2, ICUWEB_SECOND_FACTOR="optional") as site:
        site.up()
        for name in site.services.keys() - {"migrate"}:
            site.wait_until_healthy(name)
        yield site


def metrics(site):
    return samples_in(Caller(site).get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text)


def test_the_site_is_served_over_tls_alone(site):
    plain = Caller(site).get(f"http://localhost:{site.ports['http']}/ward/", allow_redirects=False)
    assert (plain.status_code, plain.headers["Location"]) == (301, "https://localhost/ward/")
    page = Caller(site).get("/sign-in/")
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert [cookie.secure for cookie in page.cookies] == [True]
    assert Caller(site).get("/static/js/app.js").headers["Content-Encoding"] == "gzip"
    assert Caller(site).get("/metrics").status_code == 401


def test_it_passes_the_deployment_checks(site):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    result = subprocess.run(command, env=site.environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_it_refuses_to_start_with_unsafe_settings(site):
    unsafe = {"ICUWEB_DEBUG": "1", "ICUWEB_SECRET_KEY": "secret"}
    unsafe["ICUWEB_BROKER_URL"] = f"redis://127.0.0.1:{site.ports['valkey']}/0"
    result = subprocess.run(
        [*ICUWEB, "run", "beat"], env=site.environment() | unsafe, capture_output=True, text=True, timeout=120
    )
    [line] = result.stderr.splitlines()
    assert (result.returncode, [name for name in unsafe if name not in line]) == (1, [])


def test_metrics_add_up_the_web_processes_and_feed_every_alert_rule(site):
    assert len(psutil.Process(site.processes["web"].pid).children()) == 2
    counted = 'icuweb_requests_total{method="GET",route="accounts:sign_in",status="200"}'
    before = metrics(site).get(counted, 0)
    for _ in range(20):
        Caller(site).get("/sign-in/")
    found = metrics(site)
    assert found[counted] == before + 20
    assert [count for name, count in found.items() if name.startswith("icuweb_processes")] == [1, 1, 1, 1]
    ruled = set(re.findall(r"icuweb_\w+", (ROOT / "deploy/alerts.yml").read_text()))
    assert ruled <= {name.partition("{")[0] for name in found}


def test_each_part_is_killed_in_turn_under_a_steady_feed(site):
    drill = Drill(site)
    drill.kill_scoring()
    kill_web(drill)
    kill_broker(site, drill)
    drill.kill_database()
    drill.check_that_nothing_is_lost_or_doubled()
    for name in site.services.keys() - {"migrate"}:
        site.wait_until_healthy(name)
    Caller(site).get("/MRN-well-0?MRN-well-0")
    assert [name for name in site.services if "MRN-" in site.log(name)] == []


def kill_web(drill):
    with drill.feed.flowing(), drill.down_in_mid_batch("web"):
        drill.check_that_the_feed_and_the_ward_are_told()
    drill.wait_until_scored()


def kill_broker(site, drill):
    data_staff = signed_in(site, "data_staff")
    with drill.feed.flowing(), drill.down_in_mid_batch("valkey"):
        drill.check_that_data_is_taken_and_shown_as_stale()
        files = [{"name": "stays.csv", "size": len(STAYS)}]
        upload = data_staff.post("/uploads/new/", json={"files": files}).json()["url"]
        assert data_staff.post(f"{upload}pieces/0/", data=STAYS).ok
        found = metrics(site)
        assert (found["icuweb_broker_up"], found['icuweb_jobs_unfinished{task="intake.examine"}']) == (0, 1)
    drill.wait_until_scored()
    wait_until(lambda: drill.sql("SELECT state FROM intake_upload") == [("review",)], every=0.3)
