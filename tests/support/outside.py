"""A running site's users, over the network: people with a browser's session, and a hospital's feed."""

import itertools
import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urljoin

import requests
from requests.adapters import HTTPAdapter, Retry

from tests.support.hourly import NORMAL, SHOCKED, course
from tests.support.inside import PASSWORD
from tests.support.waiting import wait_until


class Caller(requests.Session):
    """`site` has an `address`, a `certificate` and an `environment()`."""

    def __init__(self, site):
        super().__init__()
        self.address, self.verify, self.trust_env = site.address, site.certificate, False
        # As a browser does, when a connection that it kept turns out to be dead.
        self.mount(self.address, HTTPAdapter(max_retries=Retry(2, respect_retry_after_header=False)))

    def request(self, method, url, **options):
        return super().request(method, urljoin(self.address, url), timeout=120, **options)

    def read_csrf_token(self, url):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get(url).text)[1]
        self.headers.update({"X-CSRFToken": token, "Origin": self.address.rstrip("/")})


def signed_in(site, username):
    caller = Caller(site)
    caller.read_csrf_token("/sign-in/")
    landed = caller.post("/sign-in/", data={"username": username, "password": PASSWORD})
    assert "Sign out" in landed.text
    caller.read_csrf_token(landed.url)
    return caller


def inside(site, action):
    command = [sys.executable, "-m", "tests.support.inside", action]
    return json.loads(subprocess.check_output(command, env=site.environment(), cwd=Path(__file__).parents[2]))


class Feed:
    """Sends a heart rate five times a second, bed after bed, each until it is acknowledged."""

    def __init__(self, site, token):
        self.site, self.token = site, token
        self.api = self._caller()
        self.admitted = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=26, minutes=40)
        self.stays, self.acknowledged, self.refusals = [], [], []
        self._seconds = itertools.count(1)

    def admit(self, stay_id, *, in_shock=False):
        facts = {"stay_id": stay_id, "patient_id": stay_id, "admitted_at": self.admitted, "age": 70}
        self._deliver(self.api, "admissions", facts)
        chart = course(
            (NORMAL, 18), (SHOCKED if in_shock else NORMAL, 8), stay_id=stay_id, admitted=self.admitted
        )
        self._measure(self.api, chart)
        if not in_shock:
            self.stays.append(stay_id)

    @contextmanager
    def flowing(self):
        stop = threading.Event()
        sender = threading.Thread(target=self._flow, args=[stop], daemon=True)
        sender.start()
        try:
            yield
        finally:
            stop.set()
        sender.join(120)
        assert not sender.is_alive()

    def wait_for_more(self):
        """Until every bed has had another reading acknowledged."""
        enough = len(self.acknowledged) + len(self.stays) + 1
        wait_until(lambda: len(self.acknowledged) >= enough)

    def _flow(self, stop):
        with self._caller() as api:
            while not stop.wait(0.2):
                second = next(self._seconds)
                time = self.admitted + timedelta(hours=26, seconds=second)
                row = {"variable": "heart_rate", "time": time, "value": 74 + second / 8 % 8}
                self._measure(api, [row | {"stay_id": self.stays[second % len(self.stays)]}])

    def _measure(self, api, rows):
        account = self._deliver(api, "measurements", {"measurements": rows})
        assert not account["set_aside"]
        pulses = [row for row in rows if row["variable"] == "heart_rate"]
        self.acknowledged += [[row["stay_id"], row["time"].timestamp(), row["value"]] for row in pulses]

    def _deliver(self, api, route, body):
        def attempt():
            with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                answer = api.post(f"/api/v1/{route}", data=json.dumps(body, default=datetime.isoformat))
                if answer.status_code == 200:
                    return answer.json()
                self.refusals.append((answer.status_code, answer.text))
            return None

        return wait_until(attempt, every=0.2)

    def _caller(self):
        api = Caller(self.site)
        api.headers.update({"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"})
        return api
