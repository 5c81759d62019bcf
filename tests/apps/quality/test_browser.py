from playwright.sync_api import expect

from tests.apps.quality.conftest import HOSTILE


def test_an_administrator_goes_from_signing_in_to_a_quarterly_report(worker, load, administrator, sign_in):
    load()
    page = sign_in(administrator)
    # The worker is real, and the page fills in by itself.
    expect(page.locator(".chart .main-svg").get_by_text(HOSTILE).first).to_be_visible()
    page.get_by_role("tab", name="Discharge").click()
    expect(page.get_by_role("columnheader", name="Out of hours")).to_be_visible()
    page.get_by_role("link", name="Medical ICU").click()
    page.get_by_role("link", name="Quarterly report").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Medical ICU: quarterly report, 2024 Q4")
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
