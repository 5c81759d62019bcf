from django.urls import reverse
from playwright.sync_api import expect

from apps.patients.models import Stay
from tests.apps.feed.support import Api, values


def test_a_physician_charts_a_stay_by_hand(sign_in, physician, live_server):
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    def open_form(route):
        page.goto(live_server.url + reverse(f"feed:{route}", args=[stay.uuid]))

    page = sign_in(physician, reverse("feed:admit"))
    for label, text in {"Record number": "77", "Name": "<b>Ada</b>", "Age": "70", "Bed": "2"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press("Admit")
    expect(page.get_by_text("<b>Ada</b> is admitted.")).to_be_visible()
    stay = Stay.objects.get()

    open_form("enter")
    page.get_by_label("What").select_option("creatinine")
    expect(page.get_by_label("Unit")).to_contain_text("µmol/L")
    for button, value in (("Save", "884"), ("Save correction", "88.4")):
        page.get_by_role("spinbutton").fill(value)
        page.get_by_label("Unit").select_option("µmol/L")
        press(button)
        press("Correct Creatinine")
    assert values(stay, "creatinine") == [1]
    press("Retract")
    assert values(stay, "creatinine") == []

    open_form("history")
    page.get_by_role("radiogroup", name="Diabetes").get_by_label("Yes").check()
    press("Save history")
    assert values(stay, "diabetes") == [1]

    open_form("discharge")
    page.get_by_label("Ward", exact=True).check()
    press("Discharge")
    assert not Stay.objects.occupying_beds().exists()


def test_data_staff_make_a_token_read_the_reference_and_revoke_it(sign_in, data_staff):
    page = sign_in(data_staff, reverse("feed:tokens"))
    page.get_by_label("Name").fill("Monitors")
    page.get_by_role("button", name="Create token").click()
    api = Api(None, page.locator("#secret").inner_text())
    api.get("predictions", 403)

    page.get_by_role("link", name="API reference").click()
    page.get_by_text("Send measurements").click()
    expect(page.get_by_text("lactate")).to_be_visible()

    page.get_by_role("link", name="Feed", exact=True).click()
    expect(page.get_by_role("heading", name="Tokens")).to_be_visible()
    assert api.secret not in page.content()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke Monitors").click()
    expect(page.get_by_text("no longer works")).to_be_visible()
    api.get("variables", 401)
