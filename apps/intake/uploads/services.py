"""What a person does with an upload: send it, settle its mapping, confirm it or discard it."""

import shutil
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import current_app
from django.db import transaction
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from filelock import Timeout

from apps.accounts import audit
from apps.accounts.models import User
from apps.intake.models import SavedMapping, Upload
from apps.intake.services import dataset_ensure
from apps.intake.uploads.folder import Entry, Progress, UploadFolder, uploads_root
from ml.errors import InputError
from ml.sources.files import MAX_FILES
from ml.sources.tabular.editing import Change, changed
from ml.sources.tabular.mapping import Mapping, parse_mapping
from ml.sources.tabular.questions import open_questions
from ml.sources.tabular.recognition import applied_to
from ml.sources.tabular.suggest import suggest

MAX_BYTES = 50 << 30
PIECE_BYTES = 8 << 20
KEPT_FOR = timedelta(hours=24)


@transaction.atomic
def upload_start(*, owner: User, entries: list[Entry], dataset_name: str) -> Upload:
    """Takes only the names and sizes of files, so that too much is refused before it is sent."""
    size = sum(entry.size for entry in entries)
    if not size:
        raise InputError("These files are empty; export them again.")
    if size > MAX_BYTES:
        raise InputError(
            f"An upload is limited to {MAX_BYTES >> 30} GB; compress the files or use `icuweb import`."
        )
    if len(entries) > MAX_FILES:
        raise InputError(f"There are over {MAX_FILES:,} files; send them as several deliveries.")
    if size > (free := shutil.disk_usage(uploads_root()).free // 2):
        raise InputError(
            f"The server has room for only {filesizeformat(free)} of uploads; free some disk space."
        )
    upload = Upload.objects.create(owner=owner, file_count=len(entries), size=size, dataset_name=dataset_name)
    UploadFolder(upload.uuid).create(entries)
    audit.record(actor=owner, action="upload.started", subjects=[upload.uuid], detail={"files": len(entries)})
    return upload


@transaction.atomic
def upload_receive(*, upload: Upload, offset: int, data: bytes) -> None:
    """Takes the next piece. A piece sent twice is harmless, and the last one starts the examination."""
    _lock(upload)
    end = offset + len(data)
    if end <= upload.received:
        return
    if offset > upload.received or end > upload.size or len(data) > PIECE_BYTES:
        raise InputError("Part of the upload went missing; choose the files again.")
    UploadFolder(upload.uuid).write(offset, data)
    upload.received = end
    if end == upload.size:
        _hand_to_worker(upload, Upload.State.EXAMINING, "intake.examine")
    upload.save()


@transaction.atomic
def upload_change_mapping(*, upload: Upload, position: int, change: Change) -> None:
    _lock_for_mapping(upload)
    samples = UploadFolder(upload.uuid).samples()
    if position >= len(samples):
        raise InputError("This upload has no such table.")
    upload.mapping = changed(parse_mapping(upload.mapping), samples, position, change).document()
    upload.mapping_is_edited = True
    upload.save()


@transaction.atomic
def upload_use_mapping(*, upload: Upload, mapping: Mapping | None) -> None:
    """Starts again from this mapping, or from a new suggestion."""
    _lock_for_mapping(upload)
    samples = UploadFolder(upload.uuid).samples()
    upload.mapping = (applied_to(mapping, samples) if mapping else suggest(samples)).document()
    upload.mapping_is_edited = False
    upload.save()


@transaction.atomic
def upload_confirm(*, upload: Upload, dataset_name: str, mapping_name: str) -> None:
    """Queues the import. With a `mapping_name`, the mapping is saved once the import has succeeded."""
    _lock(upload)
    if upload.state != Upload.State.REVIEW:
        return
    with transaction.atomic():
        # Only the name is checked: a dataset comes into being with its first delivery.
        upload.dataset_name = dataset_ensure(name=dataset_name).name
        transaction.set_rollback(True)
    if upload.mapping:
        mapping = parse_mapping(upload.mapping)
        for table, sample in zip(mapping.tables, UploadFolder(upload.uuid).samples(), strict=True):
            if questions := open_questions(table, sample):
                raise InputError(f"Settle this first: {questions[0].text}")
        upload.saves_mapping = bool(mapping_name)
        upload.mapping |= {"name": mapping_name} if mapping_name else {}
    upload.error = ""
    _hand_to_worker(upload, Upload.State.IMPORTING, "intake.import")
    upload.save()
    audit.record(actor=upload.owner, action="upload.confirmed", subjects=[upload.uuid])


@transaction.atomic
def upload_discard(*, upload: Upload, actor: audit.Actor) -> None:
    folder = UploadFolder(upload.uuid)
    try:
        with folder.lock:
            audit.record(actor=actor, action="upload.discarded", subjects=[upload.uuid])
            upload.delete()
    except Timeout as error:
        raise InputError("These files are being read; wait until that has finished.") from error
    transaction.on_commit(folder.delete)


def uploads_sweep() -> None:
    """Deletes uploads that were left for a day, and any folder that no upload owns."""
    deadline = timezone.now() - KEPT_FOR
    left = Upload.objects.filter(changed_at__lt=deadline)
    left.filter(state=Upload.State.IMPORTED).delete()
    for upload in left:
        with suppress(InputError):
            upload_discard(upload=upload, actor="clean-up")
    for path in uploads_root().iterdir():
        with suppress(ValueError, FileNotFoundError):
            if path.stat().st_mtime < deadline.timestamp() and not Upload.objects.filter(
                uuid=UUID(path.name)
            ):
                shutil.rmtree(path)


@transaction.atomic
def mapping_save(*, document: dict[str, Any], actor: audit.Actor) -> None:
    details = {"document": document, "saved_by": audit.name_of(actor)}
    saved, _ = SavedMapping.objects.update_or_create(name=document["name"], defaults=details)
    audit.record(actor=actor, action="mapping.saved", subjects=[saved.uuid])


@transaction.atomic
def mapping_delete(*, mapping: SavedMapping, actor: audit.Actor) -> None:
    audit.record(actor=actor, action="mapping.deleted", subjects=[mapping.uuid])
    mapping.delete()


def _lock(upload: Upload) -> None:
    upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())


def _lock_for_mapping(upload: Upload) -> None:
    _lock(upload)
    if upload.state != Upload.State.REVIEW or not upload.mapping:
        raise InputError("This upload's mapping can no longer be changed.")


def _hand_to_worker(upload: Upload, state: Upload.State, task: str) -> None:
    upload.state, upload.attempts = state, 0
    UploadFolder(upload.uuid).report(Progress("Waiting for the worker"))
    transaction.on_commit(lambda: current_app.send_task(task, args=[str(upload.uuid)]))
