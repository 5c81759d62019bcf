"""Single sign-on against a mock provider on loopback."""

import time
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.cache import cache
from django.test import Client
from jinja2 import ChoiceLoader, DictLoader
from mozilla_django_oidc.utils import generate_code_challenge
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from apps.accounts import services, sso
from apps.accounts.models import AuditEvent, User


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        # The mock's own frame links to a style sheet on the internet.
        frame = '<link rel="icon" href="data:,">{% block content %}{% endblock %}'
        templates = server.app.jinja_env
        templates.loader = ChoiceLoader([DictLoader({"_base.html": frame}), templates.loader])
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture(autouse=True)
def issuer(settings, provider, db):
    cache.clear()
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider, "icuweb", "secret"
    return provider


def authorise(client, subject="s1", start="/sign-in/sso/"):
    """What was asked of the provider, and where it sends the browser back to."""
    there = client.get(start).url
    back = requests.post(there, {"sub": subject}, allow_redirects=False).headers["Location"]
    return dict(parse_qsl(urlsplit(there).query)), back


def sign_on(subject="s1", **options):
    client = Client()
    client.answer = client.get(authorise(client, subject, **options)[1])
    return client


def is_in(client):
    return client.get("/session/").status_code == 200


def grant(user, *units):
    services.user_set_access(actor="test", user=user, role="physician", units=units, manages_site=False)


@pytest.fixture
def member(unit):
    sign_on()
    grant(user := User.objects.get(oidc_subject="s1"), unit)
    return user


def test_a_newcomer_waits_is_let_in_and_signs_out_of_the_provider_too(page, live_server, issuer, unit):
    def go_through_provider():
        page.goto(live_server.url + "/ward/")
        page.get_by_role("link", name="Use your hospital account").click()
        page.get_by_placeholder("sub").fill("s1")
        page.get_by_role("button", name="Authorize").click()

    requests.put(f"{issuer}/users/s1", json={"preferred_username": "ann", "name": "Ann <b>Lee</b>"})
    go_through_provider()
    code = page.locator("#request-code").inner_text()
    user = User.objects.get()
    assert (user.username, user.role, user.units.count(), user.request_code) == ("ann", "", 0, code)

    grant(user, unit)
    go_through_provider()
    page.wait_for_url("**/ward/")
    page.locator(".account-menu summary").click()
    expect(page.get_by_role("link", name="Change password")).to_have_count(0)
    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    page.wait_for_url("**/sign-in/")
    page.goto(live_server.url + "/ward/")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_no_name_or_claim_finds_an_account_or_grants_anything(issuer, administrator, member):
    claims = {"preferred_username": "administrator", "role": "administrator", "groups": ["administrator"]}
    for subject in ("s2", "administrator"):
        requests.put(f"{issuer}/users/{subject}", json=claims)
        assert not is_in(sign_on(subject))
        newcomer = User.objects.get(oidc_subject=subject)
        assert (newcomer.role, newcomer.username[:14]) == ("", "administrator-")
    requests.put(f"{issuer}/users/s1", json=claims)
    assert sign_on().get("/session/").json()["user"] == member.username


def test_the_same_subject_at_another_issuer_is_someone_else(member):
    User.objects.update(oidc_issuer="https://earlier.example")
    assert not is_in(sign_on())
    assert User.objects.count() == 2


def test_deactivation_ends_the_session_and_bars_the_next(member):
    client = sign_on(start="/sign-in/sso/?next=https://elsewhere.example/")
    assert (is_in(client), client.answer.url) == (True, "/")
    services.user_set_active(actor="test", user=member, active=False)
    again = sign_on()
    assert (is_in(client), is_in(again), "deactivated" in again.answer.text) == (False, False, True)


def test_an_answer_works_once_in_the_browser_that_asked_and_with_its_verifier(member, monkeypatch):
    sent, get_token = [], sso.Exchange.get_token
    monkeypatch.setattr(
        sso.Exchange, "get_token", lambda self, form: sent.append(form) or get_token(self, form)
    )
    client, other = Client(), Client()
    (asked, back), _ = authorise(client), authorise(other)
    assert (other.get(back).status_code, is_in(other)) == (400, False)
    assert (client.get(back).status_code, client.get(back).status_code) == (302, 400)
    [form] = sent
    assert asked["code_challenge"] == generate_code_challenge(form["code_verifier"], "S256")
    assert (asked["code_challenge_method"], asked["prompt"], asked["max_age"]) == ("S256", "login", "0")


@pytest.fixture(scope="module")
def keys():
    return [rsa.generate_private_key(65537, 2048) for _ in range(2)]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({}, None),
        ({"iss": "https://elsewhere.example"}, "InvalidIssuerError"),
        ({"aud": "another"}, "InvalidAudienceError"),
        ({"aud": ["icuweb", "another"]}, "another client"),
        ({"azp": "another"}, "another client"),
        ({"exp": 1}, "ExpiredSignatureError"),
        ({"nonce": "another"}, "SuspiciousOperation"),
        ({"nonce": None}, "MissingRequiredClaimError"),
        ({"auth_time": 1}, "earlier sign-in"),
        ({"sub": ""}, "names nobody"),
        ({"signer": "stranger"}, "InvalidSignatureError"),
        ({"signer": "nobody"}, "InvalidAlgorithmError"),
        ({"signer": "client secret"}, "InvalidAlgorithmError"),
    ],
)
def test_a_token_is_believed_only_if_all_of_it_is_right(
    member, issuer, keys, monkeypatch, client, change, why
):
    asked, back = authorise(client)
    now = int(time.time())
    claims = {"iss": issuer, "aud": "icuweb", "sub": "s1", "nonce": asked["nonce"]}
    claims |= {"iat": now, "auth_time": now, "exp": now + 600} | change
    signers = {"stranger": (keys[1], "RS256"), "nobody": (None, "none"), "client secret": ("s" * 32, "HS256")}
    token = jwt.encode(claims, *signers.get(change.get("signer"), (keys[0], "RS256")))
    public_key = jwt.PyJWK(jwt.algorithms.RSAAlgorithm.to_jwk(keys[0].public_key(), as_dict=True))
    monkeypatch.setattr(sso.Exchange, "get_token", lambda *_: {"id_token": token})
    monkeypatch.setattr(sso.Exchange, "retrieve_matching_jwk", lambda *_: public_key)
    client.get(back)
    assert is_in(client) == (why is None)
    if why:
        assert why in AuditEvent.objects.latest("pk").detail["why"]


@pytest.mark.parametrize("ending", ["/", "/absent"])
def test_a_wrong_provider_gets_a_plain_page_and_leaves_passwords_working(settings, client, issuer, ending):
    settings.OIDC_ISSUER = issuer + ending
    assert "did not work" in client.get("/sign-in/sso/").text
    assert client.get("/sign-in/").status_code == 200
