"""Chromium, driven by Playwright."""

import os
import shutil

import pytest

from tests.support.accounts import PASSWORD

PATIENCE_MS = 60_000
QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Browser tests need Chromium on PATH.")

    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    # Playwright keeps an event loop in this thread, which Django would take for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)


@pytest.fixture
def console_errors():
    """What the page has logged. A test that provokes errors checks them and clears the list."""
    return []


@pytest.fixture
def blank_page(browser, console_errors):
    """A tab with no site behind it. The test fails if the page logs an error."""
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and console_errors.append(line.text))
        page.on("pageerror", lambda error: console_errors.append(str(error)))
        yield page
    assert not console_errors


@pytest.fixture
def page(live_server, transactional_db, blank_page):
    """A tab for the site at `live_server.url`."""
    return blank_page


@pytest.fixture
def sign_in(page, live_server):
    """Signs a user in through the form, and opens `path` or else the role's first page."""

    def sign_in(user, path="/"):
        page.goto(live_server.url + path)
        submit_sign_in(page, user.username, PASSWORD)
        return page

    return sign_in


def submit_sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
