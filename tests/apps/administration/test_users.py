import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from playwright.sync_api import expect

from apps.accounts.models import AuditEvent, User
from apps.feed.models import Token
from tests.support.accounts import PASSWORD
from tests.support.browser import submit_sign_in
from tests.support.second_factor import code_for, enrol

NEW = "/access/users/new/"
CHANGES = ("reset_password", "reset_second_factor", "deactivate", "activate")


def edit(client, user, *units, **fields):
    form = {"role": user.role, "units": [unit.uuid for unit in units], **fields}
    return client.post(reverse("administration:user", args=[user.uuid]), form)


def act(client, user, action):
    return client.post(reverse("administration:act", args=[user.uuid]), {"action": action})


def access(user):
    user = User.objects.get(pk=user.pk)
    return user.role, user.manages_site, [unit.name for unit in user.units.all()]


def sign_in_as(username, password=PASSWORD):
    return Client().post("/sign-in/", {"username": username, "password": password}, follow=True)


def test_a_new_physician_goes_from_a_one_time_password_to_the_round(sign_in, administrator, settings):
    page = sign_in(administrator, NEW)
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Physician").check()
    page.get_by_label("Medical ICU").check()
    page.get_by_role("button", name="Create user").click()
    password = page.locator("#password").inner_text()
    assert password not in str(list(AuditEvent.objects.values()))
    page.locator(".account-menu summary").click()
    page.get_by_role("button", name="Sign out").click()

    settings.SECOND_FACTOR_REQUIRED = True
    submit_sign_in(page, "ann", password)
    for box in page.get_by_label("New password").all():
        box.fill("a long new passphrase")
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Code").fill(code_for(page.locator("#key").inner_text()))
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="I have kept them").click()
    expect(page.get_by_role("link", name="Round")).to_have_attribute("aria-current", "page")


def test_nothing_is_granted_beyond_the_administrators_own(administrator_client, unit, other_unit, physician):
    for wrong in ({"units": [other_unit.uuid]}, {"units": []}, {"role": "data_staff"}, {"role": ""}):
        form = {"username": "ann", "role": "physician", "units": [unit.uuid]} | wrong
        for url in (NEW, reverse("administration:user", args=[physician.uuid])):
            assert administrator_client.post(url, form).context["form"].errors
    assert not User.objects.filter(username="ann").exists()
    edit(administrator_client, physician, unit, role="administrator", manages_site="on")
    assert access(physician) == ("administrator", False, ["Medical ICU"])
    assert AuditEvent.objects.get(action="user.access_set").detail["role before"] == "physician"


@pytest.mark.parametrize("whose", ["own", "data staff", "site administrator", "shared physician"])
def test_an_account_that_reaches_further_cannot_be_taken_over(
    administrator_client, administrator, data_staff, site_administrator, physician, unit, other_unit, whose
):
    site_administrator.units.add(unit)
    physician.units.add(other_unit)
    user = {"own": administrator, "data staff": data_staff, "site administrator": site_administrator}.get(
        whose, physician
    )
    before = access(user)
    assert {act(administrator_client, user, action).status_code for action in CHANGES} == {403}
    edit(administrator_client, user, unit, role="administrator" if user == physician else "physician")
    assert access(user) == before


def test_a_site_administrator_manages_everyone_else(site_client, site_administrator, data_staff, other_unit):
    assert edit(site_client, site_administrator, other_unit).status_code == 403
    edit(site_client, data_staff, other_unit, role="administrator", manages_site="on")
    assert access(data_staff) == ("administrator", True, ["Surgical ICU"])


def test_a_physician_of_another_unit_is_lent_and_given_back(administrator_client, other_physician, unit):
    assert "other_physician" not in administrator_client.get("/access/").text
    administrator_client.post(
        reverse("administration:borrow"), {"username": "other_physician", "units": unit.uuid}
    )
    assert access(other_physician)[2] == ["Medical ICU", "Surgical ICU"]
    edit(administrator_client, other_physician)
    assert access(other_physician)[2] == ["Surgical ICU"]
    assert administrator_client.get("/audit/", {"action": "user.access_set"}).text.count("units before") == 2


def test_a_newcomer_is_found_by_their_code_and_given_a_role(administrator_client, unit):
    newcomer = User.objects.create(username="ann", oidc_issuer="https://id.example", oidc_subject="1")
    found = administrator_client.post("/access/", {"search": newcomer.request_code}).context["page"]
    assert list(found) == [newcomer]
    edit(administrator_client, newcomer, unit, role="physician")
    assert access(newcomer) == ("physician", False, ["Medical ICU"])
    assert act(administrator_client, newcomer, "reset_password").status_code == 400


def test_an_administrator_unlocks_resets_and_deactivates(administrator_client, physician):
    enrol(physician)
    for _ in range(5):
        sign_in_as("physician", "wrong")
    assert "Locked" in administrator_client.get("/access/").text
    act(administrator_client, physician, "unlock")
    assert "Enter your code" in sign_in_as("physician").text
    act(administrator_client, physician, "reset_second_factor")
    assert sign_in_as("physician").request["PATH_INFO"] == "/round/"
    password = act(administrator_client, physician, "reset_password").context["password"]
    assert "Choose your password" in sign_in_as("physician", password).text
    act(administrator_client, physician, "deactivate")
    assert "enter a correct username" in sign_in_as("physician", password).text
    done = AuditEvent.objects.filter(actor="administrator", subject="physician").order_by("pk")
    assert [event.action for event in done] == [
        "user.unlocked",
        "user.second_factor_reset",
        "user.password_reset",
        "user.disabled",
    ]


def test_the_units_people_are_told_once_of_a_new_account(
    administrator_client, physician, other_physician, unit
):
    for name in ("physician", "other_physician"):
        sign_in_as(name)
    administrator_client.post(NEW, {"username": "puppet", "role": "physician", "units": unit.uuid})
    told = ["puppet" in sign_in_as(name).text for name in ("physician", "other_physician", "physician")]
    assert told == [True, False, False]


def test_an_administrator_makes_no_token_that_reads_patients(administrator_client, unit, other_unit):
    for scope, place in (("read", unit), ("write", other_unit), ("aggregates", unit)):
        administrator_client.post("/feed/", {"name": "x", "scopes": scope, "units": place.uuid, "days": 1})
    assert Token.objects.get().scopes == ["aggregates"]


@pytest.mark.parametrize("url", ["/access/", "/access/units/", NEW])
def test_queries_do_not_grow_with_the_site(site_client, make_user, make_unit, url):
    counts = []
    for number in range(3):
        make_user("physician", make_unit(f"ICU {number}", f"Hospital {number}"), username=f"user{number}")
        with CaptureQueriesContext(connection) as queries:
            assert f"ICU {number}" in site_client.get(url).text
        counts.append(len(queries))
    assert len(set(counts)) == 1
