from datetime import timedelta

from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from tests.support.charts import stay
from tests.support.hourly import NORMAL, SHOCKED, course


def test_an_alert_reaches_the_inbox_and_is_answered(sign_in, physician, unit, send, warning_model, worker):
    page = sign_in(physician, reverse("warning:inbox"))
    expect(page.get_by_text("No alert is waiting")).to_be_visible()
    admitted = timezone.now() - timedelta(hours=14, minutes=5)
    send(
        [stay(admitted_at=admitted, hospital=unit.hospital.name, unit=unit.name, name="<b>Ada</b>")],
        course((NORMAL, 10), (SHOCKED, 4), admitted=admitted),
    )
    expect(page.locator("#open")).to_contain_text("<b>Ada</b>")
    page.get_by_role("button", name="Acknowledge").click()
    page.locator("#answered").get_by_role("link").click()

    panel = page.locator(".sepsis-panel")
    expect(panel).to_contain_text("Temperature, 36.9 → 39.4 °C")
    expect(panel.locator(".scatterlayer .trace")).to_have_count(2)
    panel.get_by_text("Dismiss…").click()
    panel.get_by_role("button", name="Comfort care only").click()
    expect(panel).to_contain_text("Dismissed by physician")

    page.locator("#back").click()
    expect(page.locator("td.sepsis")).to_contain_text("Dismissed")
