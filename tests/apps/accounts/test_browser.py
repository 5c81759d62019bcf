"""The shared page furniture, in a real browser under the real CSP."""

import pytest
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import path
from playwright.sync_api import expect

from apps.accounts.access import allow
from apps.accounts.charts import plotly_text
from apps.accounts.models import Role
from icuweb import urls
from tests.support.waiting import wait_until

MARKUP = '<a href="/x">Na</a> &amp; %{y} </script>'
FIGURE = {
    "data": [
        {"type": "bar", "x": [plotly_text(MARKUP), "b"], "y": [2, float("nan")]},
        {"x": ["b", "c"], "y": [1, 3], "line": {"color": "var(--danger)"}},
    ],
    "layout": {"height": 300},
}

CHARTS = """{% extends "base.html" %}{% block content %}
<div class="tabs" role="tablist">
  <button role="tab" aria-controls="one" aria-selected="true">One</button>
  <button role="tab" aria-controls="two" aria-selected="false">Two</button>
</div>
<div id="one"><button hx-get="/fragment/" hx-target="next">Refresh</button><div></div></div>
<div id="two" hidden>{% chart figure label="In a tab" %}</div>
{% endblock %}"""
FRAGMENT = '<details id="more"><summary>More</summary>{% chart figure label="Swapped in" %}</details>'


def view_of(source):
    @allow(Role.PHYSICIAN)
    def view(request):
        return HttpResponse(Template(source).render(RequestContext(request, {"figure": FIGURE})))

    return view


@pytest.fixture
def charts_page(settings, sign_in, physician):
    class Routes:
        urlpatterns = [
            path("charts/", view_of(CHARTS)),
            path("fragment/", view_of(FRAGMENT)),
            *urls.urlpatterns,
        ]

    settings.ROOT_URLCONF = Routes
    return sign_in(physician, "/charts/")


def test_charts_draw_when_revealed_and_keep_users_text_as_text(charts_page):
    page = charts_page
    assert page.evaluate("typeof Plotly") == "undefined"

    page.get_by_role("tab", name="One").press("ArrowRight")
    chart = page.get_by_role("img", name="In a tab")
    expect(chart.locator(".xtick text").first).to_have_text(MARKUP)
    expect(chart.locator(".js-line").first).to_have_css("stroke", "rgb(171, 42, 33)")
    expect(chart.locator("a, .modebar-btn")).to_have_count(0)

    page.set_viewport_size({"width": 768, "height": 1024})
    wait_until(lambda: 700 < chart.locator("svg").first.bounding_box()["width"] < 768)
    assert page.evaluate("document.documentElement.scrollWidth") == 768

    page.get_by_role("tab", name="One").click()
    page.get_by_role("button", name="Refresh").click()
    page.get_by_text("More").click()
    with page.expect_response("**/fragment/"):
        page.get_by_role("button", name="Refresh").click()
    expect(page.get_by_role("img", name="Swapped in").locator(".js-line").first).to_be_visible()


def test_a_page_that_cannot_refresh_says_so_and_an_ended_session_leaves_it(charts_page, console_errors):
    page = charts_page
    refresh, alert = page.get_by_role("button", name="Refresh"), page.get_by_role("alert")

    for failure in (lambda route: route.abort(), lambda route: route.fulfill(status=500)):
        page.route("**/fragment/", failure, times=1)
        refresh.click()
        expect(alert).to_contain_text("no longer updating")
        refresh.click()
        expect(alert).to_be_hidden()
    assert console_errors
    console_errors.clear()

    page.context.clear_cookies()
    refresh.click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.url.endswith("/sign-in/?next=/charts/")
