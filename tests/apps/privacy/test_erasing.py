import threading
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from apps.bedside.scoring import ward_score
from apps.intake.models import Upload
from apps.intake.services import delivery_withdraw
from apps.patients.models import Dataset, SetAsideRow, Stay
from apps.patients.sql import lock_until_commit
from apps.privacy.erasing import services
from apps.privacy.erasing.mentions import Mentions
from apps.privacy.erasing.services import erasures_file, erasures_repeat, subject_erase
from apps.privacy.subjects import subjects_known_as
from apps.registry.models import ModelContents
from apps.registry.services import model_store
from ml.errors import InputError
from tests.apps.privacy.planting import csv, import_files
from tests.apps.privacy.tables import rows
from tests.support.charts import reading
from tests.support.localising import lactate_model
from tests.support.waiting import wait_until


def erase(subject):
    subject_erase(subject=subject, actor="test")


def stay_ids():
    return sorted(Stay.objects.values_list("source_id", flat=True))


def trained_on(*stays):
    snapshot = {"cohort": {"stay_id": stays, "label": [0] * len(stays), "held_out": [False] * len(stays)}}
    file = lactate_model().to_bytes()
    return model_store(name="m", file=file, dataset=Dataset.objects.ward(), actor="test", snapshot=snapshot)


@contextmanager
def beside(work, until=lambda: rows("SELECT 1 FROM pg_locks WHERE NOT granted")):
    """Works in a transaction of its own, which by default stays open until someone is waiting for it."""
    has_worked, is_over, failures = threading.Event(), threading.Event(), []

    def run():
        try:
            with transaction.atomic():
                work()
                has_worked.set()
                wait_until(lambda: is_over.is_set() or until())
        except Exception as error:
            failures.append(error)
        finally:
            has_worked.set()
            connection.close()

    (thread := threading.Thread(target=run)).start()
    has_worked.wait()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    assert not failures


@pytest.mark.parametrize(
    ("text", "is_mention"),
    [
        ("labs_MRN-12345.csv", True),
        ("mrn-12345", True),
        ("MRN-123456", False),
        ("O'Néill, Mary Ann", True),
        ("MARY_ANN_O'NÉILL.pdf", True),
        ("Mary Ann Smith", False),
        ("12", False),
    ],
)
def test_a_mention_is_a_whole_name_or_a_long_identifier(left, text, is_mention):
    mentions = Mentions(left("12", patient_id="MRN-12345", name="Mary Ann O'Néill"))
    assert mentions.occur_in(text) == is_mention
    assert not is_mention or rows("SELECT %s ~* %s", text, mentions.rough) == [(True,)]


def test_a_short_identifier_takes_nothing_of_other_patients(left, send):
    subject, _ = left("12", patient_id="13", name="Unknown"), left("13", patient_id="12")
    send(
        [],
        [reading("ph", text, stay_id=one, unit=None) for one in ("12", "13") for text in ("12", "Unknown?")],
    )
    erase(subject)
    assert stay_ids() == ["13"]
    assert sorted(SetAsideRow.objects.values_list("stay_id", "value")) == [("13", "12"), ("13", "Unknown?")]


def test_what_is_left_of_a_withdrawn_or_refused_stay_is_found_and_erased(left, send):
    left("gone")
    trained_on("gone")
    delivery_withdraw(delivery=Dataset.objects.ward().deliveries.get(), actor="test")
    send([], [reading("ph", 7.3, stay_id=" refused ")])
    files = import_files("past", csv("77.csv", "stay_id,admitted_at\n1,2024-03-01 08:00\n"))
    for identifier in ("gone", "refused", "77"):
        [subject] = subjects_known_as(identifier)
        erase(subject)
        assert subjects_known_as(identifier) == []
    files.refresh_from_db()
    assert (files.report["files"], stay_ids()) == (["[erased]"], ["1"])
    assert ModelContents.objects.get().snapshot["cohort"] == {"stay_id": [], "label": [], "held_out": []}


def test_a_refusal_erases_nothing(left, data_staff):
    with pytest.raises(InputError, match="on the ward board"):
        erase(left("in bed", discharged_at=None))
    subject = left("first", patient_id="p")
    version = trained_on("first")
    upload = Upload.objects.create(owner=data_staff, file_count=1, size=1, state=Upload.State.IMPORTING)
    with pytest.raises(InputError, match="an upload is being read"):
        erase(subject)
    Upload.objects.update(state=Upload.State.REVIEW)
    left("readmitted", patient_id="p", discharged_at=None)
    with pytest.raises(InputError, match="have just changed"):
        erase(subject)
    assert stay_ids() == ["first", "in bed", "readmitted"]
    assert ModelContents.objects.get(version=version).snapshot["cohort"]["stay_id"] == ["first"]
    assert Upload.objects.contains(upload)
    assert not erasures_file().exists()


def test_training_that_outlasts_an_erasure_stores_nothing(left):
    left("other")
    erase(left("erased"))
    with pytest.raises(InputError, match="during this run"):
        trained_on("erased", "other")
    assert trained_on("other").number == 1


def test_erasures_are_repeated_after_a_restore(left, send, tmp_path, data_staff):
    left("other")
    subject = left("s", patient_id="p")
    send([], [reading("ph", 7.3, stay_id="refused")])
    with transaction.atomic():
        erase(left("since the backup", patient_id="p"))
        erase(*subjects_known_as("refused"))
        transaction.set_rollback(True)
    assert subjects_known_as("p") == [subject]
    Upload.objects.create(owner=data_staff, file_count=1, size=1, state=Upload.State.IMPORTING)
    assert [erasures_repeat(actor="test") for _ in range(2)] == [2, 0]
    assert (stay_ids(), SetAsideRow.objects.count()) == (["other"], 0)
    (tmp_path / "notes").write_text("not keys")
    with pytest.raises(InputError, match="not a list of erasures"):
        erasures_repeat(actor="test", listed_in=tmp_path / "notes")


def test_it_waits_for_scoring_under_way(transactional_db, left):
    subject, _ = left("s"), left("other")
    with beside(ward_score):
        erase(subject)
    assert stay_ids() == ["other"]
    assert rows("SELECT count(*) FROM bedside_snapshot") == [(1,)]


def test_a_delivery_that_lands_during_the_search_is_erased_too(transactional_db, left, send, monkeypatch):
    subject, _ = left("s"), left("other")
    late = [reading("ph", value, stay_id=one) for one in ("s", "other") for value in (7.3, "unreadable")]
    held = services._stays_held

    def held_during_a_delivery(subject):
        with beside(lambda: send([], late)):
            return held(subject)

    monkeypatch.setattr(services, "_stays_held", held_during_a_delivery)
    erase(subject)
    assert stay_ids() == [SetAsideRow.objects.get().stay_id] == ["other"]


def test_it_gives_way_to_a_long_import(transactional_db, left, monkeypatch):
    subject = left()
    monkeypatch.setattr(services, "PATIENCE", "1ms")
    importing = beside(lambda: lock_until_commit("dataset", subject.dataset.pk, shared=True), until=bool)
    with importing, pytest.raises(InputError, match="busy"):
        erase(subject)
    assert stay_ids() == ["s"]
