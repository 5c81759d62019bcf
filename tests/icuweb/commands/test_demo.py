import re
import signal
from itertools import takewhile

from playwright.sync_api import expect

from icuweb.runtime import postgres
from tests.conftest import OPEN_DATA
from tests.support.browser import submit_sign_in


def logins_of(demo):
    lines = takewhile(lambda line: "Ctrl-C" not in line, demo.process.stdout)
    return dict(re.findall(r"username: (\S+) +password: (\S+)", "".join(lines)))


def number_in(text):
    return float(re.sub(r"[^\d.+-]", "", text.replace("−", "-")))


def test_a_physician_reads_an_explained_risk_in_the_running_demo(start_site, blank_page):
    """With real patients wherever the open data is present."""
    real = OPEN_DATA.is_dir()
    demo = start_site("demo", *(["--data", OPEN_DATA] if real else []))
    logins = logins_of(demo)
    assert len(logins) == 3

    page = blank_page
    page.goto(demo.address)
    expect(page.locator(".ward-banner")).to_contain_text("being replayed" if real else "synthetic")
    submit_sign_in(page, "demo-physician", logins["demo-physician"])
    expect(page.locator(".round .row-link")).to_have_count(40)
    page.get_by_role("link", name="Ward", exact=True).click()
    expect(page.locator(".board .row-link")).to_have_count(40)

    page.get_by_role("row").filter(has=page.locator(".risk")).locator(".row-link").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Record 1" if real else "Synthetic 0")
    expect(page.get_by_text("not validated at this site").first).to_be_visible()
    start, *effects, risk = map(number_in, page.locator(".waterfall tbody td:last-child").all_inner_texts())
    assert len(effects) > 3
    assert 0 < risk < 100
    assert abs(start + sum(effects) - risk) < 0.051
    page.close()

    demo.stop(signal.SIGINT)
    assert demo.process.returncode == 130
    assert not postgres.socket_folder(start_site.home).exists()
