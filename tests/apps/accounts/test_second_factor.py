from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import attempts, services
from apps.accounts.models import AuditEvent, RecoveryCode, User
from apps.accounts.second_factor import recovery_codes_renew
from tests.support.accounts import PASSWORD
from tests.support.second_factor import code_for, enrol

NEXT = "/sign-in/next/"


def after_password(password=PASSWORD, **extra):
    client = Client()
    client.answer = client.post("/sign-in/", {"username": "physician", "password": password, **extra})
    return client


def is_in(client):
    return client.get("/session/").status_code == 200


def gets_in_with(code):
    client = after_password()
    client.post(NEXT, {"code": code})
    return is_in(client)


@pytest.fixture
def key(physician):
    return enrol(physician)


@pytest.fixture
def no_waiting(settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 0


def test_where_it_is_required_the_password_leads_only_to_enrolment(settings, physician, no_waiting):
    from_before = after_password()
    settings.SECOND_FACTOR_REQUIRED = True
    assert not is_in(from_before)

    client, rival = after_password(next="/ward/"), after_password()
    key, rival_key = (one.get(NEXT).context["key"] for one in (client, rival))
    assert key != rival_key
    assert "does not match" in client.post(NEXT, {"code": code_for(key, 9)}).text
    assert not is_in(client)
    page = client.post(NEXT, {"code": (used := code_for(key))})
    assert (is_in(client), page.context["destination"]) == (True, "/ward/")

    assert rival.post(NEXT, {"code": code_for(rival_key)}).url == "/sign-in/?next=/"
    assert not gets_in_with(used)
    codes = page.context["codes"]
    assert len(set(codes)) == 10
    assert codes[0].replace("-", "") not in str(list(RecoveryCode.objects.values()))
    assert gets_in_with(codes[0])


def test_a_code_works_once(key, no_waiting):
    code, earlier = code_for(key), code_for(key, -1)
    assert [gets_in_with(one) for one in (f"{code[:3]} {code[3:]}", code, earlier)] == [True, False, False]
    assert AuditEvent.objects.get(action="user.signed_in").detail["by"] == "password and code"


def test_a_recovery_code_works_once_and_only_for_its_owner(key, physician, data_staff, no_waiting):
    stale, _ = recovery_codes_renew(user=physician)[:2]
    own, theirs = recovery_codes_renew(user=physician)[0], recovery_codes_renew(user=data_staff)[0]
    assert [gets_in_with(code) for code in (stale, theirs, own.upper(), own)] == [False, False, True, False]


@pytest.mark.parametrize("code", ["", "²²²²²²", "-", "1" * 5000, "12\x00456"])
def test_nonsense_is_no_code(key, code):
    assert not gets_in_with(code)


def test_after_a_wrong_code_even_the_right_one_must_wait(key, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 600
    assert not gets_in_with(code_for(key, 9))
    assert "too soon" in after_password().post(NEXT, {"code": code_for(key)}).text
    TOTPDevice.objects.update(throttling_failure_timestamp=timezone.now() - timedelta(seconds=601))
    assert gets_in_with(code_for(key))


def test_wrong_codes_lock_the_account_though_the_password_is_right_each_time(key, physician, no_waiting):
    waiting = after_password()
    guesses = [
        after_password().post(NEXT, {"code": code}) for code in [code_for(key, 9), "a-guess"] * 2 + ["x"]
    ]
    assert [guess.status_code for guess in guesses] == [200] * 4 + [429]
    assert after_password().answer.status_code == 429
    waiting.post(NEXT, {"code": code_for(key)})
    assert not is_in(waiting)
    services.user_unlock(actor="test", user=physician)
    assert gets_in_with(code_for(key))


@pytest.mark.parametrize("change", ["time", "password", "deactivation", "reset"])
def test_a_half_done_sign_in_does_not_outlast(key, physician, monkeypatch, change):
    client = after_password()
    {
        "time": lambda: monkeypatch.setattr(attempts, "_SECONDS", 0),
        "password": lambda: services.user_set_password(actor="test", user=physician, password="another"),
        "deactivation": lambda: services.user_set_active(actor="test", user=physician, active=False),
        "reset": lambda: services.user_reset_second_factor(actor="test", user=physician),
    }[change]()
    client.post(NEXT, {"code": code_for(key)})
    assert not is_in(client)


def test_a_reset_password_needs_the_code_then_must_be_changed_and_expires(key, physician):
    services.user_set_password(actor="test", user=physician, password=PASSWORD, temporary=True)
    client = after_password()

    def choose(password):
        return client.post(NEXT, {"new_password1": password, "new_password2": password})

    assert "Enter your code" in choose("a long new passphrase").text
    client.post(NEXT, {"code": code_for(key)})
    assert "differs from the present" in choose(PASSWORD).text
    assert not is_in(client)
    choose("a long new passphrase")
    assert is_in(client)

    User.objects.update(password_expires_at=timezone.now())
    assert "has expired" in after_password("a long new passphrase").answer.text


def test_an_open_session_cannot_change_the_second_factor_by_itself(key, physician_client, no_waiting):
    def ask(password, code, **more):
        return physician_client.post("/second-factor/", {"old_password": password, "code": code, **more})

    assert ask("wrong", code_for(key)).status_code == ask(PASSWORD, code_for(key, 9)).status_code == 200
    assert physician_client.get(NEXT).status_code == 302
    codes = ask(PASSWORD, code_for(key), recovery_codes="").context["codes"]
    assert ask(PASSWORD, codes[0]).url == NEXT
    new_key = physician_client.get(NEXT).context["key"]
    physician_client.post(NEXT, {"code": code_for(new_key)})
    assert is_in(physician_client)
    assert [gets_in_with(one) for one in (code_for(key, 1), codes[1], code_for(new_key, 1))] == [
        False,
        False,
        True,
    ]
