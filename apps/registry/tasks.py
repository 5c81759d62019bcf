from celery import shared_task

from apps.patients.reading import dataset_parts
from apps.registry.models import CohortCheck, Comparison, TrainingRun
from apps.registry.runs import failures_recorded, run_start, unfinished
from ml.learners.method import Settings
from ml.outcomes.registry import find_outcome


@shared_task(name="registry.train")
def train(run_id: int) -> None:
    from apps.registry.training import run_carry_out

    if run := TrainingRun.objects.filter(pk=run_id).first():
        run_carry_out(run=run)


@shared_task(name="registry.check_cohort")
def check_cohort(check_id: int) -> None:
    from ml.localising.preview import preview

    check = CohortCheck.objects.filter(pk=check_id).first()
    if check and run_start(run=check):
        with failures_recorded(check):
            found = preview(
                find_outcome(check.outcome), dataset_parts(check.dataset), Settings(**check.settings)
            )
            unfinished(check).update(state=CohortCheck.State.FINISHED, result=found)


@shared_task(name="registry.compare")
def compare(comparison_id: int) -> None:
    from apps.registry.comparing import comparison_carry_out

    if comparison := Comparison.objects.filter(pk=comparison_id).first():
        comparison_carry_out(comparison=comparison)
