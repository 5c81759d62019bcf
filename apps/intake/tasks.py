from celery import shared_task

from apps.intake.uploads.jobs import upload_examine, upload_import
from apps.intake.uploads.services import uploads_sweep
from apps.patients.merging import ward_series_merge


@shared_task(name="intake.examine")
def examine(uuid: str) -> None:
    upload_examine(uuid=uuid)


@shared_task(name="intake.import")
def import_(uuid: str) -> None:
    upload_import(uuid=uuid)


@shared_task(name="intake.sweep")
def sweep() -> None:
    uploads_sweep()


@shared_task(name="intake.merge")
def merge() -> None:
    ward_series_merge()
