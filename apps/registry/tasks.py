from celery import shared_task

from apps.registry.models import TrainingRun


@shared_task(name="registry.train")
def train(run_id: int) -> None:
    from apps.registry.training import run_carry_out

    if run := TrainingRun.objects.filter(pk=run_id).first():
        run_carry_out(run=run)
