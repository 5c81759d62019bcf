from celery import shared_task

from apps.patients.reading import records_of
from apps.registry.runs import failures_recorded, run_start, unfinished
from apps.registry.services import load_model
from apps.warning.budgets import threshold_for
from apps.warning.models import TradeOff
from apps.warning.webhook import webhooks_send
from ml.records import PATIENTS_PER_PART


@shared_task(name="warning.notify")
def notify() -> None:
    webhooks_send()


@shared_task(name="warning.measure")
def measure(key: int) -> None:
    from ml.hourly.training import trade_off

    job = TradeOff.objects.filter(pk=key).first()
    if job and run_start(run=job):
        with failures_recorded(job):
            stays = job.dataset.stays.filter(unit=job.unit)
            keys = list(stays.values_list("pk", flat=True))
            parts = (
                records_of(stays.filter(pk__in=keys[start : start + PATIENTS_PER_PART]))
                for start in range(0, len(keys), PATIENTS_PER_PART)
            )
            in_use = threshold_for(job.unit, job.model, job.model.card)
            unfinished(job).update(
                result=trade_off(load_model(job.model), parts, in_use), state=TradeOff.State.FINISHED
            )
