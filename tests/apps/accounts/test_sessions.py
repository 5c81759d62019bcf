import runpy
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from apps.accounts import services, sessions, tasks
from apps.accounts.models import AuditEvent
from icuweb.settings import signing_in
from tests.support.accounts import PASSWORD


@pytest.fixture
def pass_minutes(monkeypatch):
    """Moves the sessions' clock on."""
    ahead = []
    monkeypatch.setattr(sessions, "time", SimpleNamespace(time=lambda: time.time() + 60 * sum(ahead)))
    return ahead.append


def is_in(client, **headers):
    return client.get("/password/", headers=headers).get("Content-Length") not in ("0", None)


@pytest.mark.parametrize("poll", [{"HX-Request": "true"}, {"Sec-Fetch-Mode": "cors"}])
def test_polling_does_not_keep_a_session(physician_client, pass_minutes, poll):
    pass_minutes(10)
    assert is_in(physician_client, **poll)
    pass_minutes(6)
    assert not is_in(physician_client, **poll)
    assert "after 15 minutes without activity" in physician_client.get("/sign-in/").text
    assert "without activity" in AuditEvent.objects.get(action="user.signed_out").detail["why"]


def test_an_idle_session_opens_no_api_page_and_cannot_be_revived(client_for, data_staff, pass_minutes):
    first, second = client_for(data_staff), client_for(data_staff)
    pass_minutes(16)
    assert first.get("/api/v1/openapi.json").status_code == 401
    assert second.post("/session/").status_code == 302


def test_use_keeps_a_session_for_twelve_hours_and_no_longer(settings, physician_client, pass_minutes):
    settings.IDLE_MINUTES = 300
    for _ in range(2):
        pass_minutes(290)
        assert is_in(physician_client)
    assert physician_client.post("/session/").json()["final"]
    pass_minutes(141)
    assert not is_in(physician_client)


def test_activity_is_written_once_a_minute_at_most(physician_client, pass_minutes):
    pass_minutes(2)
    with CaptureQueriesContext(connection) as queries:
        assert all(is_in(physician_client) for _ in range(5))
    assert sorted(query["sql"].split()[0] for query in queries if "SAVEPOINT" not in query["sql"]) == (
        ["SELECT"] * 10 + ["UPDATE"]
    )


def test_a_new_role_or_a_spell_of_deactivation_ends_sessions(physician, client_for, unit, other_unit):
    def give(role, *units):
        services.user_set_access(actor="test", user=physician, role=role, units=units, manages_site=False)

    client = client_for(physician)
    give("physician", other_unit)
    assert is_in(client)
    give("administrator", unit)
    assert not is_in(client)
    client = client_for(physician)
    for active in (False, True):
        services.user_set_active(actor="test", user=physician, active=active)
    assert not is_in(client)


def test_the_sweep_clears_only_expired_sessions(physician_client):
    Session.objects.create(session_key="old", expire_date=timezone.now() - timedelta(seconds=1))
    tasks.sweep()
    assert Session.objects.get().session_key == physician_client.session.session_key


def test_only_our_own_proxy_is_believed_about_the_address(settings, client, physician):
    for settings.SECURE_PROXY_SSL_HEADER in (None, ("HTTP_X_FORWARDED_PROTO", "https")):
        form = {"username": "physician", "password": PASSWORD}
        client.post("/sign-in/", form, headers={"X-Forwarded-For": "192.0.2.1, 192.0.2.2"})
    events = AuditEvent.objects.filter(action="user.signed_in").order_by("pk")
    assert [event.detail["from"] for event in events] == ["127.0.0.1", "192.0.2.2"]


def test_a_screen_in_use_stays_and_one_left_alone_warns_and_then_clears(
    page, sign_in, physician, pass_minutes
):
    page.clock.install()
    sign_in(physician, "/password/")
    warning = page.locator("#idle-warning")

    def wait(minutes):
        pass_minutes(minutes)
        with page.expect_response("**/session/") as asked:
            page.clock.fast_forward(minutes * 60_000)
        asked.value.finished()
        return asked.value.request.method

    page.get_by_label("Present password").press("a")
    assert wait(10) == "POST"
    assert wait(10) == "GET"
    expect(warning).to_be_hidden()
    assert wait(4) == "GET"
    expect(warning).to_contain_text("about to be signed out")
    page.keyboard.press("b")
    expect(warning).to_be_hidden()
    expect(page.get_by_label("Present password")).to_have_value("ab")

    # The page leaves by its own clock, with no word from the server.
    page.route("**/session/", lambda route: route.fulfill(body="not an answer"))
    page.wait_for_function("document.querySelector('[role=timer]').textContent.match(/^(8..|900) /)")
    pass_minutes(16)
    page.clock.fast_forward(16 * 60_000)
    expect(page.get_by_text("You were signed out after 15 minutes")).to_be_visible()
    assert page.url.endswith("/sign-in/?next=%2Fpassword%2F")


@pytest.fixture
def settings_with(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"ICUWEB_{name}", value)
        return runpy.run_path(signing_in.__file__)

    return read


def test_production_asks_for_a_second_factor_by_default(settings_with):
    assert not settings_with()["SECOND_FACTOR_REQUIRED"]
    assert settings_with(HOST_NAME="icu.example")["SECOND_FACTOR_REQUIRED"]


CLIENT = {"OIDC_CLIENT_ID": "icuweb", "OIDC_CLIENT_SECRET": "secret"}


@pytest.mark.parametrize(
    "variables",
    [
        {"IDLE_MINUTES": "0"},
        {"IDLE_MINUTES": "soon"},
        {"SECOND_FACTOR": "no"},
        CLIENT,
        CLIENT | {"OIDC_ISSUER": "http://id.example"},
        CLIENT | {"OIDC_ISSUER": "http://localhost", "HOST_NAME": "icu.example"},
    ],
)
def test_unsafe_settings_are_refused(settings_with, variables):
    with pytest.raises(ImproperlyConfigured):
        settings_with(**variables)
