from celery import shared_task

from apps.operations.jobs import jobs_recover


@shared_task(name="operations.recover")
def recover() -> None:
    jobs_recover()
