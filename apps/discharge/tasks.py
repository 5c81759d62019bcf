from celery import shared_task
from django.utils import timezone

from apps.discharge.follow_up import tallies_update
from apps.discharge.models import LeaderboardRun
from apps.patients.reading import dataset_parts
from apps.registry.runs import failures_recorded, run_log, run_start, unfinished
from ml.discharge.recipes import Contest
from ml.outcomes.registry import find_outcome


@shared_task(name="discharge.leaderboard")
def compare(run_id: int) -> None:
    from ml.discharge.leaderboard import leaderboard

    run = LeaderboardRun.objects.filter(pk=run_id).first()
    if run and run_start(run=run):
        with failures_recorded(run):
            result = leaderboard(
                find_outcome(run.outcome),
                dataset_parts(run.dataset),
                Contest(**run.contest),
                lambda message: run_log(run=run, message=message),
            )
            unfinished(run).update(state=LeaderboardRun.State.FINISHED, result=result)


@shared_task(name="discharge.tally")
def tally() -> None:
    tallies_update(now=timezone.now())
