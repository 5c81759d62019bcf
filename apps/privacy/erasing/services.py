"""Erasing a patient from a dataset, all or nothing, while the feed and the workers run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import Max
from psycopg.errors import DeadlockDetected, LockNotAvailable

from apps.accounts import audit
from apps.intake.models import SavedMapping
from apps.patients import models as patients
from apps.patients.sql import lock_until_commit, statistics_update
from apps.privacy.erasing.deliveries import Suspects, deliveries_clear, suspects
from apps.privacy.erasing.elsewhere import messages_clear, texts_clear, uploads_discard
from apps.privacy.erasing.learning import ERASED_ACTION, LOCK, learning_clear
from apps.privacy.erasing.mentions import Mentions
from apps.privacy.record import STAY_TABLES
from apps.privacy.subjects import Subject, subjects_with_keys
from ml.errors import InputError

# The feed queues behind an erasure that is waiting for the dataset, so it does not wait long.
PATIENCE = "5s"
# PostgreSQL's planner keeps samples of each column's values.
_SAMPLED: tuple[Any, ...] = (
    *(patients.Patient, patients.Admission, patients.Stay, patients.SetAsideRow),
    *(patients.Delivery, patients.MeasurementSeries, SavedMapping, *STAY_TABLES.values()),
)


def erasures_file() -> Path:
    """Outside the database, so that it outlives a restore. It holds only opaque keys."""
    return settings.HOME / "erasures.txt"


def subject_erase(*, subject: Subject, actor: audit.Actor) -> None:
    if subject.is_in_bed:
        raise InputError("Nothing was erased: this patient is on the ward board. Record the discharge first.")
    _erase(subject, actor, is_restored=False)


def erasures_repeat(*, actor: audit.Actor, listed_in: Path | None = None) -> int:
    """Erase whoever a restore has brought back, even into a bed. Returns how many there were."""
    path = listed_in or erasures_file()
    try:
        keys = set(map(UUID, path.read_text().split())) if listed_in or path.exists() else set()
    except ValueError:
        raise InputError(f"{path} is not a list of erasures, which has one key on each line.") from None
    returned = subjects_with_keys(keys)
    for subject in returned:
        _erase(subject, actor, is_restored=True)
    return len(returned)


def _erase(subject: Subject, actor: audit.Actor, *, is_restored: bool) -> None:
    dataset, mentions = subject.dataset, Mentions(subject)
    # The slow search runs beside the feed. Only deliveries after `searched` are searched again under lock.
    with _impatient_transaction():
        lock_until_commit("dataset", dataset.pk)
        searched = patients.Delivery.objects.aggregate(last=Max("pk", default=0))["last"]
    early = suspects(subject, mentions)

    with _impatient_transaction():
        lock_until_commit(LOCK)
        uploads_discard(actor=actor, is_restored=is_restored)
        learning_clear(subject=subject)
        texts_clear(subject=subject, mentions=mentions)
        messages_clear(subject=subject)
        lock_until_commit("analysis", dataset.pk)
        # Their sums can have a cell of one. The next visit to Units works them out again.
        dataset.analyses.defer("cube").delete()

        stays = _stays_held(subject)
        late = suspects(subject, mentions, after=searched)
        among = Suspects(early.rows | late.rows, early.deliveries | late.deliveries)
        deliveries_clear(subject=subject, mentions=mentions, among=among)
        # While the stays exist, so that the rows are filed under their units.
        audit.record(
            actor=actor, action=ERASED_ACTION, subjects=subject.keys, detail={"dataset": dataset.name}
        )
        patients.Patient.objects.filter(admissions__stays__in=stays).delete()
        _list(subject.keys)
    statistics_update(*_SAMPLED)


def _stays_held(subject: Subject) -> list[patients.Stay]:
    """Waits for scoring and deliveries to let go, and checks that the stays are still those confirmed."""
    for stay in subject.stays:
        lock_until_commit("scoring", stay.pk)
    lock_until_commit("dataset", subject.dataset.pk)
    stays = patients.Stay.objects.filter(dataset=subject.dataset, source_id__in=subject.stay_ids)
    held = list(stays.select_for_update())
    now = Subject.of(held[0].patient) if held else Subject(subject.dataset, subject.stay_ids)
    if now != subject or now.is_in_bed > subject.is_in_bed:
        raise InputError("Nothing was erased: this patient's stays have just changed. Look them up again.")
    return held


def _list(keys: list[UUID]) -> None:
    with erasures_file().open("a") as file:
        file.writelines(f"{key}\n" for key in keys)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _impatient_transaction() -> Iterator[None]:
    try:
        with transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute("SELECT set_config('lock_timeout', %s, true)", [PATIENCE])
            yield
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable | DeadlockDetected):
            raise InputError("Nothing was erased: the dataset is busy. Try again in a minute.") from error
        raise
