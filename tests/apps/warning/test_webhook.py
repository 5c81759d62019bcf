import hmac
import json
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from django.utils import timezone

from apps.accounts.models import AuditEvent
from apps.warning.webhook import MOST_ATTEMPTS, webhooks_send
from tests.support.hourly import SHOCKED


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.do_POST()


@pytest.fixture
def receiver(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.status = [], 204
        settings.WEBHOOK_URL, settings.WEBHOOK_SECRET = f"http://127.0.0.1:{server.server_port}/", "s" * 32
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_it_is_off_by_default(bed):
    assert bed.chart((SHOCKED, 3)).alert.notify_at is None


def test_it_is_signed_sent_once_and_holds_only_opaque_identifiers(receiver, bed, unit):
    alert = bed.chart((SHOCKED, 3)).alert
    webhooks_send()
    bed.chart((SHOCKED, 1))
    webhooks_send()
    [(headers, body)] = receiver.received
    names = {"alert": str(alert.uuid), "stay": str(alert.stay.uuid), "unit": str(unit.uuid)}
    assert json.loads(body) == {"event": "alert.raised", **names}
    signed = headers["Icuweb-Timestamp"].encode() + b"." + body
    assert headers["Icuweb-Signature"] == hmac.new(b"s" * 32, signed, "sha256").hexdigest()


@pytest.mark.parametrize(
    ("later", "attempts", "outcome"), [(204, 2, "delivered"), (302, MOST_ATTEMPTS, "abandoned")]
)
def test_a_failure_is_retried_later_and_a_redirect_is_a_failure(
    receiver, bed, set_clock, later, attempts, outcome
):
    receiver.status = 503
    bed.chart((SHOCKED, 3))
    webhooks_send()
    webhooks_send()
    assert len(receiver.received) == 1

    receiver.status = later
    for _ in range(MOST_ATTEMPTS + 2):
        set_clock(timezone.now() + timedelta(hours=2))
        webhooks_send()
    assert len(receiver.received) == attempts
    assert AuditEvent.objects.get(action__startswith="webhook").action == f"webhook.{outcome}"
