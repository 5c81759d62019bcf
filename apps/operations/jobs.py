"""Work that people have asked for. The database knows what is unfinished; the broker may forget."""

from collections.abc import Iterator
from typing import Any

from celery import current_app
from django.db.models import QuerySet

from apps.discharge.models import LeaderboardRun
from apps.intake.models import Upload
from apps.operations.claims import is_claimed, work_name
from apps.quality.models import Analysis
from apps.registry.models import CohortCheck, Comparison, Job, TrainingRun
from apps.tables.models import Build
from apps.warning.models import TradeOff

# Each task takes the key of one of these rows.
JOBS: dict[str, QuerySet[Any]] = {
    "discharge.leaderboard": LeaderboardRun.objects.all(),
    "quality.analyse": Analysis.objects.all(),
    "registry.check_cohort": CohortCheck.objects.all(),
    "registry.compare": Comparison.objects.all(),
    "registry.train": TrainingRun.objects.filter(draft=None),
    "tables.build": Build.objects.all(),
    "tables.finalise": TrainingRun.objects.exclude(draft=None),
    "warning.measure": TradeOff.objects.all(),
}
_UPLOADS = {"intake.examine": Upload.State.EXAMINING, "intake.import": Upload.State.IMPORTING}


def unfinished_jobs() -> Iterator[tuple[str, list[Any]]]:
    """Each task, with the arguments that it has yet to finish with, oldest first."""
    for task, rows in JOBS.items():
        yield task, list(rows.filter(state__in=Job.UNFINISHED).order_by("pk").values_list("pk", flat=True))
    for task, state in _UPLOADS.items():
        uploads = Upload.objects.filter(state=state).order_by("pk")
        yield task, list(map(str, uploads.values_list("uuid", flat=True)))


def jobs_recover() -> None:
    """Send again whatever no worker is at. A message that is still waiting is not doubled."""
    for task, arguments in unfinished_jobs():
        for argument in arguments:
            if not is_claimed(work_name(task, [argument])):
                current_app.send_task(task, args=[argument])
