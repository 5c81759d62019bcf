import csv
from datetime import UTC, datetime

import pytest

from apps.accounts import audit
from apps.accounts.models import AuditEvent
from apps.administration.trail import export
from apps.administration.views.trail import PAGE_SIZE
from apps.patients.models import Stay
from tests.support.charts import at, stay

NUMBER = "MRN-0071"


def found(client, **filters):
    return [event.subject for event in client.get("/audit/", filters).context["events"]]


@pytest.fixture
def stays(send, unit, other_unit):
    """One patient's two stays here, and someone else's in the other unit."""
    here = {"hospital": unit.hospital.name, "unit": unit.name, "patient_id": NUMBER, "name": "Ada"}
    there = {"hospital": unit.hospital.name, "unit": other_unit.name}
    send([stay("a", discharged_at=at(5), **here), stay("b", admitted_at=at(900), **here), stay("c", **there)])
    return list(Stay.objects.order_by("source_id"))


def test_an_administrator_reads_what_concerns_their_units(
    administrator_client, site_client, stays, physician, other_physician, other_unit
):
    physician.units.add(other_unit)
    ours, theirs = str(stays[0].uuid), str(stays[2].uuid)
    audit.record(actor=physician, action="test.stay", subjects=[ours, theirs])
    audit.record(actor=physician, action="test.other", subjects=["by ours"])
    audit.record(actor=other_physician, action="test.other", subjects=["by theirs"])
    audit.record(actor=audit.COMMAND_LINE, action="test.other", subjects=["by the server"])
    audit.record(actor=audit.ANONYMOUS, action="user.locked_out", subjects=["physician", "other_physician"])
    Stay.objects.update(unit=other_unit)
    assert found(administrator_client, action="test.") == ["by ours", ours]
    assert found(administrator_client, action="user.locked_out") == ["physician"]
    assert found(
        administrator_client, action="test.", before=AuditEvent.objects.get(subject="by ours").pk
    ) == [ours]
    assert len(found(site_client, action="test.")) == 5


def test_who_opened_this_patients_record(
    administrator_client, stays, physician_client, client_for, other_physician
):
    for one in stays[:2]:
        physician_client.get(f"/ward/{one.uuid}/")
    physician_client.get("/ward/")
    client_for(other_physician).get(f"/ward/{stays[0].uuid}/")

    for number in (NUMBER, "a"):
        address = administrator_client.post("/audit/", {"number": number}).url
        page = administrator_client.get(address)
        readers = {
            row["actor"]: (row["used"], row["listed"], row["refused"]) for row in page.context["readers"]
        }
        assert readers == {"physician": (2, 1, 0), "other_physician": (0, 0, 1)}
        assert not any(private in address + page.text for private in (NUMBER, "Ada"))
    assert "No patient or stay in your units" in administrator_client.post("/audit/", {"number": "c"}).text
    assert "has its own box" in administrator_client.post("/audit/", {"subject": NUMBER}).text
    assert AuditEvent.objects.filter(action="audit.patient_searched").count() == 3
    assert NUMBER not in str(list(AuditEvent.objects.values()))


def test_pages_neither_drop_nor_repeat_rows_of_one_instant(site_client, django_assert_num_queries):
    subjects = [f"s{number}" for number in range(PAGE_SIZE + 2)]
    audit.record(actor="<b>ann</b>", action="stay.viewed", subjects=subjects, detail={"items": [1, 2]})
    with django_assert_num_queries(4):
        first = site_client.get("/audit/", {"action": "stay."})
    rest = found(site_client, action="stay.", before=first.context["older_than"])
    assert [event.subject for event in first.context["events"]] + rest == subjects[::-1]
    assert "<b>ann" not in first.text
    assert "items: 1, 2" in first.text
    nonsense = ({"actor": "nobody"}, {"subject": "\0"}, {"before": "x"}, {"patient": "x"}, {"since": "x"})
    for unmatched in (*nonsense, {"before": "9" * 30}, {"until": "0001-01-01"}):
        assert "No entries match" in site_client.get("/audit/", unmatched).text


def test_days_are_the_sites_own(settings, site_client):
    settings.TIME_ZONE = "Europe/Madrid"
    for day, hour in ((1, 21), (1, 22), (2, 21), (2, 22)):
        AuditEvent.objects.create(at=datetime(2026, 7, day, hour, tzinfo=UTC), subject=f"{day}/{hour}")
    assert found(site_client, since="2026-07-02", until="2026-07-02") == ["2/21", "1/22"]


def test_the_export_is_whole_scoped_inert_and_audited(administrator_client, unit, other_unit, monkeypatch):
    monkeypatch.setattr(export, "_ROWS_AT_ONCE", 2)
    audit.record(actor="=1+1", action="test.done", subjects="abcde", detail={"name": 'é,"\n'}, units=[unit])
    audit.record(actor="bo", action="test.done", units=[other_unit])
    url = "/audit/export.csv?action=test.done"
    rows = list(csv.DictReader(administrator_client.post(url).getvalue().decode("utf-8-sig").splitlines()))
    assert [(row["actor"], row["subject"]) for row in rows] == [("'=1+1", letter) for letter in "edcba"]
    assert AuditEvent.objects.get(action="audit.exported").detail == {"action": "test.done"}
    monkeypatch.setattr(export, "MOST_ROWS", 4)
    assert "choose fewer days" in administrator_client.post(url, follow=True).text
