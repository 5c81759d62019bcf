import io
import json
import stat
import zipfile

import pytest
from django.urls import reverse

from apps.accounts.models import AuditEvent
from apps.patients.models import Stay
from apps.patients.reading import records_of
from icuweb.cli import build_parser
from ml.errors import InputError
from ml.sources.files import SourceFile, open_files
from tests.apps.privacy import planting
from tests.support.charts import contents


def test_the_record_is_whole_readable_and_can_be_imported(unit, physician_client, data_staff_client):
    ward = planting.on_the_ward(unit, physician_client)
    ward.api.send(
        planting.sent(2.5, variable="site:frailty", stay_id=planting.STAY, available_at=planting.hour(3))
    )
    ward.api.post("outcomes", {"stay_id": planting.STAY, "hospital_death": False})
    response = data_staff_client.post(reverse("privacy:export", args=[ward.stay.uuid]))
    assert response["Content-Disposition"].endswith(f'"patient-record-{ward.stay.uuid.hex[:8]}.zip"')
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    record, page = json.loads(archive.read("record.json")), archive.read("record.html").decode()

    assert [(m["value"], m["status"]) for m in record["measurements"] if m["status"] != "current"] == [
        (9.9, "superseded"),
        (199, "superseded"),
        (None, "retraction"),
    ]
    assert len(record["predictions"]) == ward.stay.predictions.count() > 0
    assert any(row["inputs"] and row["explanation"] for row in record["predictions"])
    assert {("physician", "stay.viewed"), ("icuweb", "alert.raised"), ("data_staff", "patient.exported")} <= {
        (event["actor"], event["action"]) for event in record["audit_trail"]
    }
    shown = (planting.NAME, planting.NOTE, planting.CODE, planting.UNREADABLE, "9.9 mmol/L", "(taken back)")
    assert [
        text for text in (*shown, "stay.viewed", "starter:sepsis-onset v1. Not validated") if text not in page
    ] == []
    everything = b"".join(map(archive.read, archive.namelist()))
    assert [text for text in (b"Ann Other", b'"S1"', b"Swap beds") if text in everything] == []

    with open_files([SourceFile("record.zip", response.content)]) as files:
        copy = planting.import_files("copy", *files).dataset
    original = Stay.objects.filter(pk=ward.stay.pk)
    assert contents(records_of(copy.stays.all())) == contents(records_of(original))


def test_the_command_finds_exports_and_erases(left, tmp_path, monkeypatch, capsys):
    subject, _ = left("S7", patient_id="P7", name="Ann\x1b[2J Lee"), left("S8")

    def patient(*words, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        arguments = build_parser().parse_args(["patient", *map(str, words)])
        arguments.act(arguments)
        return capsys.readouterr().out

    listed = patient("find", typed="P7\n")
    assert listed.startswith(f"{subject.key}  'Ann\\x1b[2J Lee' 'P7' in the dataset 'live'\n  stay 'S7'")
    patient("export", subject.key, file := tmp_path / "record.zip")
    assert (zipfile.is_zipfile(file), stat.S_IMODE(file.stat().st_mode)) == (True, 0o600)
    with pytest.raises(InputError, match="Nothing was erased"):
        patient("erase", subject.key, typed="y\n")
    patient("erase", subject.key, typed="ERASE\n")
    assert [stay.source_id for stay in Stay.objects.all()] == ["S8"]
    with pytest.raises(InputError, match="No record has the key"):
        patient("erase", subject.key, "--yes")
    assert patient("erase-again") == "Erased again: 0\n"
    trail = AuditEvent.objects.filter(actor="command line", subject=subject.key).order_by("pk")
    assert [event.action for event in trail] == ["patient.looked_up", "patient.exported", "patient.erased"]
