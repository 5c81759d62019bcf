import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from apps.accounts.models import AuditEvent
from apps.bedside.pages.waterfall import waterfall
from apps.bedside.scoring import ward_score
from apps.patients.models import Stay
from tests.support.charts import SICK, reading

BOARD = "/ward/"


def url(patient, page="patient"):
    return reverse(f"bedside:{page}", args=[patient.uuid])


def audited(action):
    return sorted(AuditEvent.objects.filter(action=action).values_list("subject", flat=True))


@pytest.mark.parametrize("page", ["patient", "course"])
def test_only_the_units_own_physicians_see_a_patient(
    admit, page, client, client_for, physician, other_physician, administrator, data_staff
):
    patient = admit()
    visitors = [client_for(user) for user in (physician, other_physician, administrator, data_staff)]
    statuses = [visitor.get(url(patient, page)).status_code for visitor in (*visitors, client)]
    assert statuses == [200, 404, 403, 403, 302]
    assert audited("stay.viewed") == [str(patient.uuid)]


def test_the_board_audits_each_patient_once_however_often_it_refreshes(admit, other_unit, physician_client):
    first, _ = admit("first"), admit("elsewhere", to=other_unit)
    assert "elsewhere" not in physician_client.get(BOARD).text
    second = admit("second")
    for _ in range(2):
        physician_client.get(BOARD, headers={"HX-Request": "true"})
    assert audited("stay.listed") == sorted([str(first.uuid), str(second.uuid)])


def test_demo_patients_never_show_on_a_real_ward(admit, settings, physician_client):
    settings.WARD = "synthetic"
    patient = admit("made-up")
    settings.WARD = "live"
    assert "made-up" not in physician_client.get(BOARD).text
    assert physician_client.get(url(patient)).status_code == 404


def test_a_silent_feed_and_a_stopped_worker_are_never_shown_as_calm(admit, physician_client):
    patient = admit(hours=70, charted=25)
    ward_score()
    assert "No recent data" in physician_client.get(BOARD).text
    page = physician_client.get(url(patient)).text
    assert "the last vital sign came 45 h ago" in page
    assert "Creatinine (45 h ago)" in page
    assert "out of date" not in page

    Stay.objects.update(unscored_since=timezone.now() - timedelta(minutes=3))
    assert "out of date" in physician_client.get(BOARD).text
    assert "out of date" in physician_client.get(url(patient)).text


def test_a_septic_patients_one_year_risk_names_its_population(admit, send, physician_client):
    patient = admit(values=SICK)
    send([], [reading("sepsis", 1, admitted=patient.admitted_at)])
    ward_score()
    page = physician_client.get(url(patient), {"risk": "one-year-death"}).text
    assert "this model learned from all ICU patients" in page
    assert "Not validated at this site" in page


def test_an_administrator_sees_counts_and_no_patient(admit, administrator_client):
    admit("a", name="Confidential"), admit("b", charted=2)
    ward_score()
    response = administrator_client.get(reverse("bedside:overview"))
    assert [(row["occupied"], row["reporting"]) for row in response.context["rows"]] == [(2, 1)]
    assert "Confidential" not in response.text


@given(st.floats(0.001, 0.6), st.floats(0, 1), st.lists(st.floats(-30, 30), max_size=30))
def test_the_printed_steps_add_up_to_the_printed_risk(start, risk, points):
    points = [*points, 100 * (risk - start) - sum(points)]
    chart = waterfall({"starting_risk": start, "drivers": [{"text": "", "points": p} for p in points]}, risk)
    assert chart.start.tenths + sum(step.tenths for step in chart.steps) == chart.end.tenths
    assert all(step.left >= 0 and step.left + step.width <= 100.4 for step in chart.steps)


def test_a_physician_finds_a_patient_and_reads_the_workers_explanation(
    transactional_db, worker, admit, sign_in, physician
):
    name = "<img src=x onerror=alert(1)> Müller"
    admit("well", bed="1")
    patient = admit("sick", values=SICK, bed="2", name=name)
    worker.wait()
    page = sign_in(physician, BOARD)

    page.keyboard.press("/")
    page.keyboard.type("no. such")
    expect(page.get_by_text("No patient in a bed of your units matches")).to_be_visible()
    admit("later", bed="3", name="No. Such")
    expect(page.locator(".row-link")).to_have_text("No. Such")
    # Enter at once, while the one row shown is still another patient's.
    page.get_by_role("searchbox").fill("muller")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    figures = page.locator(".waterfall tbody td:last-child").all_inner_texts()
    *steps, shown = (float(re.sub(r"[%+]", "", figure).replace("−", "-")) for figure in figures)
    risk = patient.predictions.get(is_current=True, model__name="starter:hospital-death-24h").risk
    assert sum(steps) == pytest.approx(shown) == round(100 * risk, 1)
    expect(page.locator("#course .chart-plot svg").first).to_be_visible(timeout=60_000)
