"""The upload's requests and jobs, without a browser."""

import json
import os
import stat
from datetime import timedelta
from uuid import uuid4

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Role
from apps.intake import urls
from apps.intake.models import SavedMapping, Upload
from apps.intake.uploads import jobs, services
from apps.intake.uploads.folder import UploadFolder, uploads_root
from apps.intake.uploads.meter import Meter
from apps.patients.models import Dataset, Delivery
from ml.sources.files import SourceFile
from ml.sources.ledger import Ledger
from tests.support.tables import MEASUREMENTS, ONE_STAY, STAYS, long_table, zipped


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME = tmp_path


class Uploader:
    def __init__(self, client):
        self.client = client

    def announce(self, sizes):
        files = [{"name": name, "size": size} for name, size in sizes.items()]
        return self.client.post(reverse("intake:new_upload"), {"files": files}, "application/json")

    def start(self, files):
        self.url = self.announce({name: len(content) for name, content in files.items()}).json()["url"]
        self.uuid = self.url.split("/")[-2]
        self.folder = UploadFolder(self.uuid)

    def piece(self, offset, data):
        return self.client.post(f"{self.url}pieces/{offset}/", data, "application/octet-stream")

    def send(self, **files):
        files = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
        self.start(files)
        self.piece(0, b"".join(files.values()))
        jobs.upload_examine(uuid=self.uuid)
        return self.client.get(self.url).text

    def change(self, table, setting, value, subject=""):
        posted = {"table": table, "setting": setting, "value": value, "subject": subject}
        return self.client.post(f"{self.url}change/", posted, headers={"HX-Request": "true"}).text

    def confirm(self, dataset_name="icu", **fields):
        response = self.client.post(f"{self.url}confirm/", {"dataset_name": dataset_name, **fields})
        jobs.upload_import(uuid=self.uuid)
        return self.client.get(self.url, follow=True).text if response.status_code == 302 else response.text


@pytest.fixture
def uploader(data_staff_client):
    return Uploader(data_staff_client)


def test_pieces_may_split_files_anywhere_and_come_twice(uploader, tmp_path):
    files = {"../../a": b"12345", "empty": b"", "b": b"678", "c": b"9"}
    uploader.start(files)
    assert uploader.piece(7, b"89").status_code == 400
    for offset, data in [(0, b"123"), (0, b"123"), (3, b"4567"), (7, b"89"), (7, b"89")]:
        assert uploader.piece(offset, data).status_code == 200
    assert uploader.piece(9, b"0").status_code == 400
    assert {file.name: file.read() for file in uploader.folder.files()} == files
    assert Upload.objects.get().state == "examining"
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {uploader.folder.path}
    assert stat.S_IMODE(uploader.folder.path.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("sizes", "message"),
    [({"a": services.MAX_BYTES + 1}, "limited to 50 GB"), ({"a": 0}, "empty"), ({"a": -1}, "one archive")],
)
def test_too_much_is_refused_before_anything_is_sent(uploader, sizes, message):
    assert message in uploader.announce(sizes).json()["error"]
    assert not Upload.objects.exists()


def test_unreadable_files_are_refused_and_deleted(uploader):
    assert "a.zip is damaged or cut short" in uploader.send(**{"a.zip": zipped({"a": STAYS})[:-9]})
    assert not uploader.folder.path.exists()


def test_an_import_leaves_no_files_and_is_harmless_to_repeat(uploader):
    uploader.send(a=STAYS, b=MEASUREMENTS)
    assert "The files were imported" in uploader.confirm()
    assert not any(uploads_root().iterdir())
    assert "The files were imported" in uploader.confirm()
    uploader.send(a=STAYS, b=MEASUREMENTS)
    assert "nothing changed" in uploader.confirm()
    assert Delivery.objects.get().report["tallies"]["measurements"]["stored"] == 5


def test_nothing_is_imported_while_a_question_is_open(uploader):
    assert "1 question to answer" in uploader.send(a=ONE_STAY, b=long_table("creatinine,88,"))
    assert "Settle this first" in uploader.confirm()
    assert "to answer" not in uploader.change(1, "unit", "µmol/L", "creatinine")
    assert "own dataset" in uploader.confirm("synthetic")
    assert not Dataset.objects.exists()


def test_a_failed_import_goes_back_to_its_mapping(uploader):
    uploader.send(a="stay_id,admitted_at,bed\n1,2024-03-01,4\n1,2024-03-01,5\n")
    assert "appears twice with a different bed" in uploader.confirm(mapping_name="Ours")
    assert not Dataset.objects.exists()
    assert not SavedMapping.objects.exists()
    uploader.change(0, "column", "", "bed")
    assert "The files were imported" in uploader.confirm(mapping_name="Ours")
    assert "Mapping: Ours" in uploader.send(a="stay_id,admitted_at,bed\n2,2024-03-01,4\n")


def test_a_crash_does_not_leave_the_upload_waiting(uploader, monkeypatch):
    uploader.send(a=STAYS)
    monkeypatch.setattr(jobs, "files_import", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        uploader.confirm()
    assert "Something went wrong" in uploader.client.get(uploader.url).text


def test_a_mapping_can_be_downloaded_edited_and_loaded(uploader, tmp_path):
    uploader.send(a=STAYS)
    url, file = f"{uploader.url}mapping/", tmp_path / "ours.json"
    for content, shown in [
        ("{", "not a mapping in JSON"),
        (json.dumps(uploader.client.get(url).json() | {"name": "Edited"}), "Mapping: Edited"),
    ]:
        file.write_text(content)
        with file.open("rb") as stream:
            assert shown in uploader.client.post(url, {"file": stream}).text


def test_a_survival_column_asks_who_died(uploader):
    uploader.send(a="id,age,days,event\n1,70,30,1\n2,60,400,0\n")
    assert "Who died is in" in uploader.change(0, "column", "survival", "days")
    assert '<option value="event" selected>' in uploader.change(0, "died_if", "event", "died_at")


def test_progress_follows_what_has_been_read():
    meter = Meter([SourceFile(name, bytes(100_000)) for name in ("a", "b", "unused")], used={"a", "b"})
    first, second, _ = meter.files
    with first.open() as stream:
        stream.read(50_000)
        assert second.head
        assert meter.progress(Ledger()).percent == 20
        stream.read()
    second.read()
    assert meter.progress(Ledger())[:2] == ("Checking and storing", 80)


def test_a_files_own_words_stay_text(uploader):
    page = uploader.send(**{"<i>.csv": "stay_id,admitted_at,sex,<b>\n1,2024-03-01,<u>,<u>\n"})
    assert not any(tag in page + uploader.change(0, "filter_column", "<b>") for tag in ("<i>", "<b>", "<u>"))


def test_an_upload_is_closed_to_colleagues(uploader, client_for, make_user):
    uploader.send(a=STAYS)
    colleague = client_for(make_user(Role.DATA_STAFF, username="colleague"))
    assert colleague.get(uploader.url).status_code == 404
    for action in ("pieces/0", "change", "mapping", "confirm", "discard"):
        assert colleague.post(f"{uploader.url}{action}/").status_code == 404


@pytest.mark.parametrize("role", [Role.PHYSICIAN, Role.ADMINISTRATOR])
def test_every_route_is_for_data_staff_only(client_for, make_user, role):
    client, examples = client_for(make_user(role)), {"uuid": uuid4(), "offset": 0, "extension": "zip"}
    for route in urls.urlpatterns:
        url = reverse(
            f"intake:{route.name}", kwargs={name: examples[name] for name in route.pattern.converters}
        )
        assert client.get(url).status_code == client.post(url).status_code == 403


def test_abandoned_uploads_are_deleted_unless_being_read(uploader, django_capture_on_commit_callbacks):
    folders = []
    for _ in range(3):
        uploader.start({"a": b"1"})
        folders.append(uploader.folder)
    yesterday = timezone.now() - timedelta(hours=25)
    Upload.objects.exclude(uuid=uploader.uuid).update(changed_at=yesterday)
    orphan = uploads_root() / str(uuid4())
    orphan.mkdir()
    os.utime(orphan, (yesterday.timestamp(),) * 2)
    with folders[1].lock, django_capture_on_commit_callbacks(execute=True):
        services.uploads_sweep()
    assert set(uploads_root().iterdir()) == {folders[1].path, folders[2].path}
    assert Upload.objects.count() == 2
