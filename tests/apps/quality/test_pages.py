import csv
import io
from datetime import timedelta

import polars as pl
import pytest
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import AuditEvent, Unit
from apps.feed.tokens import token_create
from apps.intake.services import delivery_import, delivery_withdraw
from apps.patients.models import Dataset, Stay
from apps.quality.models import Analysis
from apps.quality.services import analysis_ensure
from icuweb.demo.history import history_ensure
from tests.apps.quality.conftest import HOSTILE
from tests.support.charts import source, stay


def url(name, dataset, *rest):
    return reverse(f"quality:{name}", args=[dataset.uuid, *(getattr(part, "uuid", part) for part in rest)])


def test_pages_files_and_the_api_show_the_same_guarded_figures(past, unit, administrator_client, client):
    def call(scope, **query):
        _, secret = token_create(actor="test", name="Board", scopes=[scope], units=[unit], days=1)
        return client.get("/api/v1/units", query, headers={"Authorization": f"Bearer {secret}"})

    hostile, tiny, own = call("aggregates", dataset="past").json()["units"]
    assert (hostile["name"], hostile["verdict"], tiny["verdict"]) == (HOSTILE, "high", "too_few")
    assert (tiny["observed"], tiny["smr"], "smr" in tiny["hidden"], own["observed"] % 5) == (
        None,
        None,
        True,
        0,
    )
    assert call("read", dataset="past").status_code == 403
    assert call("aggregates", dataset="past", start="March").json() == {
        "detail": "start: Write a month like 2026-03."
    }

    text = administrator_client.get(url("export", past, "csv")).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (rows[0]["name"], rows[1]["observed"], float(rows[2]["smr"])) == (f"'{HOSTILE}", "", own["smr"])
    sheet = pl.read_excel(administrator_client.get(url("export", past, "xlsx")).content)
    assert sheet.select("name", "smr").rows() == [(row["name"], row["smr"]) for row in (hostile, tiny, own)]

    page = administrator_client.get(url("dataset", past))
    dots = page.context["figures"][0].plot["data"][-1]
    assert dots["y"] == [hostile["smr"], own["smr"]]
    assert dots["hovertext"][0] == '=1+1 &lt;b onclick="x"&gt;&#37;{y}'
    assert "<b onclick" not in page.text


def test_selections_narrow_the_figures_in_a_constant_number_of_queries(
    past, unit, administrator_client, django_assert_max_num_queries
):
    def admissions(**query):
        with django_assert_max_num_queries(11):
            rows = administrator_client.get(url("dataset", past), query).context["tables"][0]["rows"]
        return {row["name"]: row["cells"][0].text for row in rows}

    assert admissions(by="hospital") == {"Together": "350", "Elsewhere": "90", "General Hospital": "260"}
    assert list(admissions(peers=f"hospital-{unit.hospital_id}")) == ["Together", unit.name]
    assert admissions(end="9999-12") == admissions()
    assert list(admissions(peers="small")) == ["Together", "Tiny"]
    chosen = Stay.objects.filter(unit=unit, age__lt=65, admitted_at__year=2024).exclude(admitted_from="ward")
    assert admissions(start="2024-01", patients="under_65")[unit.name] == str(5 * round(chosen.count() / 5))

    assert "No admissions match" in administrator_client.get(url("dataset", past), {"end": "2001-01"}).text
    for bad in (
        {"start": "2024-06", "end": "2024-01"},
        {"peers": "x"},
        {"quarter": "1999 Q1"},
    ):
        assert administrator_client.get(url("report", past, unit), bad).status_code == 400
    report = administrator_client.get(url("report", past, unit), {"quarter": "2024 Q2"})
    assert report.context["table"]["columns"] == ["2024 Q2", "2024 Q1", "12 months", "Peers, 12 months"]
    assert report.context["trends"][0].plot["data"][0]["x"][-1] < "2024-07"


def test_on_the_ward_other_units_are_anonymous_and_only_its_physicians_see_patients(
    ward, unit, administrator_client, physician_client, data_staff_client, client_for, other_physician
):
    for address in (url("dataset", ward), url("dataset", ward) + "?by=hospital", url("export", ward, "csv")):
        text = administrator_client.get(address).text
        assert "Peer " in text
        assert not any(name in text for name in ("Elsewhere", "Tiny", "onclick", "history-"))
    assert administrator_client.get(url("unit", ward, Unit.objects.get(name="Tiny"))).status_code == 404
    assert data_staff_client.get(url("dataset", ward)).status_code == 403

    review = url("review", ward, unit)
    assert review not in administrator_client.get(url("unit", ward, unit)).text
    assert administrator_client.get(review).status_code == 403
    assert client_for(other_physician).get(review).status_code == 404
    assert not AuditEvent.objects.filter(action="stay.reviewed").exists()
    listed = physician_client.get(review).context
    assert {(row.stay.unit, row.stay.admission.died, row.expected < 0.2) for row in listed["deaths"]} == {
        (unit, True, True)
    }
    assert [row.stay.source_id for row in listed["unknown"]] == ["history-1"]
    audited = AuditEvent.objects.filter(action="stay.reviewed").values_list("subject", flat=True)
    assert set(audited) == {str(row.stay.uuid) for row in (*listed["deaths"], *listed["unknown"])}


def test_figures_follow_the_dataset_and_failures_show(past, analyse, administrator_client, monkeypatch):
    def page():
        return administrator_client.get(url("dataset", past)).text

    assert "Waiting for the worker" not in page()
    first = past.deliveries.get()
    delivery_import(dataset=past, source=source([stay("new")]), actor="test")
    assert "from before the latest data" in page()
    assert administrator_client.get(url("progress", past)).status_code == 204

    with monkeypatch.context() as patch:
        patch.setattr("ml.units.analysis.analyse", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            analyse(past)
    assert all(text in page() for text in ("ZeroDivisionError", "Try again", "Together"))
    administrator_client.post(url("retry", past))
    assert past.analyses.first().is_unfinished

    delivery_withdraw(delivery=first, actor="test")
    analyse(past)
    assert ("at least 5 hospital deaths" in page(), "Together" in page()) == (True, False)


def test_a_busy_ward_is_analysed_at_most_hourly(send):
    send([stay("one")])
    ward = Dataset.objects.ward()
    first = analysis_ensure(dataset=ward).latest
    Analysis.objects.update(state="finished")
    send([stay("two")])
    assert analysis_ensure(dataset=ward).latest == first
    Analysis.objects.update(requested_at=timezone.now() - timedelta(minutes=61))
    assert analysis_ensure(dataset=ward).latest.is_unfinished


def test_the_demo_has_history_for_every_chart(analyse, administrator_client, settings):
    history_ensure(timezone.now())
    history = analyse(Dataset.objects.get())
    assert (history.is_synthetic, history.is_demo) == (True, True)
    assert "Nothing to compare yet" in administrator_client.get(reverse("quality:dashboard")).text
    settings.WARD = "synthetic"
    assert not Stay.objects.exclude(unscored_since=None).exists()
    assert all(f.plot for f in administrator_client.get(reverse("quality:dashboard")).context["figures"])
    page = administrator_client.get(url("unit", history, Unit.objects.get(name="Surgical ICU")))
    assert (page.context["verdict"].tone, len(page.context["trends"])) == ("danger", 3)
    assert "It reached the limit" in page.text
    assert ">unavailable<" not in page.text


def test_the_command_prints_exact_figures_without_a_worker(run_icuweb, load):
    load()
    result = run_icuweb("units", "--dataset", "past")
    table = pl.read_csv(result.stdout.encode())
    assert ",".join(table.columns) == "unit,stays,observed,expected,smr,low,high,flag"
    assert table.select("unit", "stays").rows() == [(f"'{HOSTILE}", 80), ("Medical ICU", 259), ("Tiny", 12)]
    assert (table["flag"][0], result.stdout[-2:]) == ("high", ",\n")
    assert "no outcome, left out (--unknown lists them): 1" in result.stderr
