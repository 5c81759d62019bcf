"""What the worker does with an upload: examine it, and later import it."""

from collections.abc import Callable

from django.conf import settings
from django.db import OperationalError, transaction
from django.db.models import F
from filelock import Timeout

from apps.intake.models import SavedMapping, Upload
from apps.intake.quality import printable
from apps.intake.services import files_import
from apps.intake.uploads.folder import Findings, Progress, UploadFolder
from apps.intake.uploads.meter import Meter
from apps.intake.uploads.services import mapping_save
from ml.errors import InputError
from ml.sources.files import open_files
from ml.sources.reading import native_source, recognise
from ml.sources.tabular.mapping import parse_mapping
from ml.sources.tabular.recognition import OpenQuestionsError, suggest_mapping

_CRASHED = "Something went wrong on the server, and nothing was imported. The server's log has the cause."
# Files that stop the worker twice, say by filling its memory, would do so for ever.
_MOST_ATTEMPTS = 2
_STOPPED = "The worker stopped twice on these files, and nothing was imported; it may need more memory."


def upload_examine(*, uuid: str) -> None:
    _run(uuid, _examine, Upload.State.EXAMINING, failing_to=Upload.State.REFUSED)


def upload_import(*, uuid: str) -> None:
    _run(uuid, _import, Upload.State.IMPORTING, failing_to=Upload.State.REVIEW)


def _run(uuid: str, job: Callable[[Upload, UploadFolder], None], state: str, *, failing_to: str) -> None:
    """A task may arrive twice, or after its upload was discarded; then there is nothing to do."""
    waiting = Upload.objects.filter(uuid=uuid, state=state)
    if not (upload := waiting.first()):
        return
    folder = UploadFolder(upload.uuid)
    try:
        with folder.lock:
            if waiting.update(attempts=F("attempts") + 1):
                if upload.attempts >= _MOST_ATTEMPTS:
                    raise InputError(_STOPPED)
                job(upload, folder)
    except Timeout:
        return
    except InputError as error:
        cause = error.first.text if isinstance(error, OpenQuestionsError) else str(error)
        waiting.update(state=failing_to, error=printable(cause))
    except OperationalError:
        raise  # The database has gone away, and the task will be sent again.
    except Exception:
        waiting.update(state=failing_to, error=_CRASHED)
        raise
    finally:
        if Upload.objects.filter(uuid=uuid, state__in=(Upload.State.IMPORTED, Upload.State.REFUSED)).exists():
            folder.delete()


def _examine(upload: Upload, folder: UploadFolder) -> None:
    folder.report(Progress("Looking at the files"))
    saved = SavedMapping.objects.documents()
    with open_files(folder.files()) as files:
        if native_source(files, settings.TIME_ZONE):
            source = recognise(files, None, settings.TIME_ZONE, saved)
            native_format, used, samples = source.format, {file.name for file in source.files}, []
        else:
            suggestion = suggest_mapping(files, [parse_mapping(document) for document in saved])
            upload.mapping = suggestion.mapping.document()
            native_format, used = "", set(suggestion.file_names)
            samples = [
                sample.thinned(table)
                for table, sample in zip(suggestion.mapping.tables, suggestion.samples, strict=True)
            ]
        unused = [file.name for file in files if file.name not in used]
    folder.keep(Findings(native_format, sorted(used), unused), samples)
    upload.state = Upload.State.REVIEW
    upload.save()


@transaction.atomic
def _import(upload: Upload, folder: UploadFolder) -> None:
    folder.report(Progress("Opening the files"))
    with open_files(folder.files()) as files:
        meter = Meter(files, set(folder.findings().used))
        upload.delivery, upload.was_repeat = files_import(
            dataset_name=upload.dataset_name,
            files=meter.files,
            mapping=upload.mapping,
            actor=upload.owner,
            progress=lambda ledger: folder.report(meter.progress(ledger)),
        )
    if upload.mapping and upload.saves_mapping:
        mapping_save(document=upload.mapping, actor=upload.owner)
    upload.state = Upload.State.IMPORTED
    upload.save()
