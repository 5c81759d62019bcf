"""Keeping each dataset's analysis up to date."""

from datetime import timedelta
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Unit
from apps.patients.models import Dataset
from apps.patients.reading import dataset_parts
from apps.patients.sql import lock_until_commit
from apps.quality.models import Analysis, Review, Trend
from apps.registry.runs import failures_recorded, run_start, unfinished
from ml.errors import InputError

if TYPE_CHECKING:
    from ml.units.analysis import Findings

# A ward changes every few seconds, and its figures hardly at all.
WARD_REFRESH = timedelta(hours=1)
WARD_RETRY = timedelta(minutes=1)


class Status(NamedTuple):
    latest: Analysis
    # The last to have finished, which is shown while a later one runs or if that fails.
    finished: Analysis | None


def stamp_of(dataset: Dataset) -> str:
    """A feed's deliveries are too many to count on every visit, so its last one stands for them."""
    deliveries = dataset.deliveries
    last_fed = deliveries.filter(from_files=False).order_by("-pk").values_list("pk", flat=True).first()
    files, withdrawn = deliveries.filter(from_files=True), deliveries.exclude(withdrawn_at=None)
    return f"{last_fed}.{files.count()}.{withdrawn.count()}"


def analysis_ensure(*, dataset: Dataset, retry: bool = False) -> Status:
    """Queue an analysis if the dataset has changed since the last, or with `retry` if that crashed."""
    # Nearly every visit ends here, without waiting for a worker that holds the lock.
    if status := _current(dataset, retry):
        return status
    with transaction.atomic():
        lock_until_commit("analysis", dataset.pk)
        if status := _current(dataset, retry):
            return status
        dataset.analyses.exclude(state=Analysis.State.FINISHED).delete()
        finished = dataset.analyses.defer("cube").first()
        latest = dataset.analyses.create(stamp=stamp_of(dataset), requested_by="icuweb")
        transaction.on_commit(lambda: current_app.send_task("quality.analyse", args=[latest.pk]))
    return Status(latest, finished)


def _current(dataset: Dataset, retry: bool) -> Status | None:
    """None if a new analysis is due."""
    analyses = list(dataset.analyses.defer("cube"))
    if not analyses or _is_due(analyses[0], dataset, retry):
        return None
    return Status(analyses[0], next((a for a in analyses if a.state == Analysis.State.FINISHED), None))


def _is_due(latest: Analysis, dataset: Dataset, retry: bool) -> bool:
    if retry and latest.state == Analysis.State.CRASHED:
        return True
    pause = WARD_REFRESH if latest.state == Analysis.State.FINISHED else WARD_RETRY
    is_resting = dataset.kind != Dataset.Kind.HISTORICAL and timezone.now() - latest.requested_at < pause
    return not (latest.is_unfinished or is_resting) and latest.stamp != stamp_of(dataset)


def analysis_carry_out(*, analysis: Analysis) -> None:
    from ml.units.analysis import analyse

    if not run_start(run=analysis):
        return
    dataset = analysis.dataset
    # It reads the dataset as it is now, not as it was when queued.
    unfinished(analysis).update(stamp=stamp_of(dataset), requested_at=timezone.now())
    with failures_recorded(analysis):
        try:
            findings = analyse(dataset_parts(dataset), settings.TIME_ZONE)
        except InputError:
            # Any earlier figures must rest on data that has since been withdrawn.
            dataset.analyses.filter(state=Analysis.State.FINISHED).delete()
            raise
        analysis_store(analysis=analysis, findings=findings)


@transaction.atomic
def analysis_store(*, analysis: Analysis, findings: "Findings") -> None:
    known = {(unit.hospital.name, unit.name): unit for unit in Unit.objects.select_related("hospital")}
    units = [known[place["hospital"], place["unit"]] for place in findings.places]
    places = [
        place
        | {"uuid": str(unit.uuid), "hospital_key": (key := f"hospital-{unit.hospital_id}")}
        | {"peer_groups": [*place["peer_groups"], key]}
        for place, unit in zip(findings.places, units, strict=True)
    ]
    findings.cube.write_parquet(cube := BytesIO())
    lock_until_commit("analysis", analysis.dataset_id)
    if not unfinished(analysis).update(
        state=Analysis.State.FINISHED,
        cube=cube.getvalue(),
        places=places,
        months=findings.months,
        calibration=findings.calibration,
    ):
        return
    Trend.objects.bulk_create(
        Trend(analysis=analysis, unit=units[place], lines=lines) for place, lines in findings.trends.items()
    )
    stays = dict(analysis.dataset.stays.values_list("source_id", "pk"))
    Review.objects.bulk_create(
        (
            Review(analysis=analysis, stay_id=stays[stay_id], expected=expected)
            for stay_id, expected in findings.reviews.iter_rows()
            if stay_id in stays
        ),
        batch_size=5000,
    )
    # The one before stays, as a page may be reading it at this moment.
    older = analysis.dataset.analyses.values_list("pk", flat=True)[2:]
    Analysis.objects.filter(pk__in=list(older)).delete()
