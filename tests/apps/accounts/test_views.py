from datetime import UTC, datetime

import pytest
from django.template import Context, Template
from django.template.loader import render_to_string
from django.urls import reverse

from apps.accounts import services
from apps.accounts.models import AuditEvent
from tests.support.accounts import PASSWORD


def sign_in(client, username="physician", password=PASSWORD, **extra):
    return client.post("/sign-in/", {"username": username, "password": password, **extra})


def trail():
    return list(AuditEvent.objects.order_by("id").values_list("actor", "action", "subject"))


@pytest.mark.parametrize(
    ("role", "route"),
    [
        ("physician", "discharge:round"),
        ("data_staff", "intake:datasets"),
        ("administrator", "quality:dashboard"),
    ],
)
def test_each_role_lands_on_its_own_page(client_for, make_user, role, route):
    assert client_for(make_user(role)).get("/").url == reverse(route)


def test_signing_in_and_out_is_audited_without_what_strangers_type(client, physician):
    sign_in(client, username="a password in the wrong box")
    sign_in(client, password="wrong")
    assert sign_in(client, next="https://elsewhere.example/").url == "/"
    client.post("/sign-out/")
    assert client.get("/password/").status_code == 302
    assert trail() == [
        ("anonymous", "user.sign_in_failed", ""),
        ("anonymous", "user.sign_in_failed", "physician"),
        ("physician", "user.signed_in", ""),
        ("physician", "user.signed_out", ""),
    ]


def test_five_failures_lock_that_user_alone_until_a_reset(client, physician, data_staff):
    assert [sign_in(client, password="wrong").status_code for _ in range(5)] == [200] * 4 + [429]
    assert "locked for 15 minutes" in sign_in(client).text
    assert sign_in(client, "data_staff").status_code == 302
    services.user_set_password(actor="test", user=physician, password=PASSWORD)
    assert sign_in(client).status_code == 302


def test_changing_a_password_ends_other_sessions(physician, physician_client, client_for):
    elsewhere = client_for(physician)

    def change(old, new):
        form = {"old_password": old, "new_password1": new, "new_password2": new}
        return physician_client.post("/password/", form)

    assert "too short" in change(PASSWORD, "short").text
    assert "entered incorrectly" in change("wrong", "a long new passphrase").text
    assert change(PASSWORD, "a long new passphrase").status_code == 302
    assert physician_client.get("/password/").status_code == 200
    assert elsewhere.get("/password/").status_code == 302


def test_guessing_the_password_of_an_open_session_locks_it(physician_client):
    guess = {
        "old_password": "wrong",
        "new_password1": "a long passphrase",
        "new_password2": "a long passphrase",
    }
    assert [physician_client.post("/password/", guess).status_code for _ in range(5)] == [200] * 4 + [429]
    assert physician_client.post("/password/", guess | {"old_password": PASSWORD}).status_code == 429


def test_pages_are_not_stored_and_run_no_inline_code(physician_client):
    response = physician_client.get("/password/")
    assert response["Cache-Control"] == "no-store"
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


@pytest.mark.parametrize("ward", ["live", "synthetic", "replay"])
def test_every_kind_of_page_says_what_feeds_the_ward(settings, client, physician_client, ward):
    settings.WARD = ward
    pages = [
        client.get("/sign-in/").text,
        client.get("/nowhere/").text,
        client.get("/", headers={"Host": "unknown.example"}).text,
        physician_client.get("/password/").text,
        physician_client.get("/audit/").text,
        render_to_string("403_csrf.html"),
        render_to_string("500.html"),
    ]
    for page in pages:
        assert ("synthetic" in page, "being replayed" in page) == (ward == "synthetic", ward == "replay")


def test_times_are_written_in_the_sites_zone_on_the_24_hour_clock(settings):
    settings.TIME_ZONE = "Europe/Madrid"
    context = Context({"moment": datetime(2026, 7, 2, 13, 4, tzinfo=UTC)})
    assert Template("{{ moment }}; {{ moment|time }}").render(context) == "2 Jul 2026, 15:04; 15:04"
