from celery import shared_task

from apps.registry.models import TrainingRun
from apps.tables.models import Build


@shared_task(name="tables.build")
def build(build_id: int) -> None:
    from apps.tables.building import build_carry_out

    if found := Build.objects.filter(pk=build_id).first():
        build_carry_out(build=found)


@shared_task(name="tables.finalise")
def finalise(run_id: int) -> None:
    from apps.tables.building import final_test_carry_out

    if run := TrainingRun.objects.filter(pk=run_id, draft__isnull=False).first():
        final_test_carry_out(run=run)
