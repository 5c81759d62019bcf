"""Every page in a real browser, at a tablet's width."""

from axe_playwright_python.sync_playwright import Axe
from django.conf import settings

from tests.support.routes import readable

# A chart is one labelled image whatever is drawn in it, and the real library takes a second to load.
NO_PLOTLY = "Plotly = { newPlot() {}, purge() {} };"
OPEN_EVERYTHING = "for (const part of document.querySelectorAll('main details:not([name])')) part.open = true"
STILL_LOADING = "[hx-trigger=load], #api-reference:not(:has(.opblock))"
IS_TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def test_no_page_has_a_serious_violation_or_is_wider_than_a_tablet(page, live_server, whole_site, client_for):
    axe, faults, checked = Axe(), [], set()
    page.set_viewport_size({"width": 768, "height": 1024})
    page.route(
        f"**/{settings.PLOTLY_SCRIPT}", lambda r: r.fulfill(body=NO_PLOTLY, content_type="text/javascript")
    )

    for role in ("data_staff", "physician", "administrator", "site_administrator"):
        client = client_for(whole_site.users[role])
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies(
            [{"name": name, "value": client.cookies[name].value, "url": live_server.url}]
        )
        for route, url in readable(whole_site, role):
            if route in checked or not client.get(url).getvalue().lstrip().startswith(b"<!doctype html>"):
                continue
            checked.add(route)
            page.goto(live_server.url + url)
            page.wait_for_selector(STILL_LOADING, state="detached")
            page.evaluate(OPEN_EVERYTHING)
            if page.evaluate(IS_TOO_WIDE):
                faults.append((route, "too wide"))
            faults += [
                (route, violation["id"], node["html"][:100])
                for violation in axe.run(page).response["violations"]
                if violation["impact"] in ("serious", "critical")
                for node in violation["nodes"][:2]
            ]

    assert {"bedside:patient", "intake:upload", "accounts:sign_in", "administration:audit_trail"} <= checked
    assert faults == []
