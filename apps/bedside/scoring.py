"""Keeping every stay on the ward scored. Any number of workers may run this, any number of times."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_

import polars as pl
from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.bedside.classic_scores import assess
from apps.bedside.models import Prediction, Snapshot
from apps.bedside.observations import last_reading_at, observe
from apps.bedside.predictions import predictions_update
from apps.bedside.signals import stays_scored
from apps.patients.bulk import save_all
from apps.patients.models import Stay
from apps.patients.models.stay import IN_BED
from apps.patients.reading import records_of
from apps.patients.sql import claim_until_commit
from apps.registry.models import ModelVersion
from apps.registry.services import digest_of
from ml.features.asof import AsOf
from ml.outcomes.sepsis import sepsis_recorded

logger = logging.getLogger(__name__)

BATCH = 100
REFRESH = timedelta(minutes=5)


def ward_is_scored() -> bool:
    return not Stay.objects.occupying_beds().filter(snapshot=None).exists()


def ward_score() -> None:
    while batch_score():
        pass


@transaction.atomic
def batch_score() -> bool:
    """Whether any stay was waiting."""
    versions = list(ModelVersion.objects.active().defer("card").order_by("pk"))
    models_used = digest_of(str([(version.pk, version.unit_id) for version in versions]).encode())
    claimed = _claim_batch(models_used)
    for keys, seen in _by_versions_seen(claimed, versions):
        _score_safely(keys, seen, models_used)
    return bool(claimed)


def _claim_batch(models_used: str) -> list[int]:
    """Beds with new data, and a share of whatever else waits, so that a busy feed starves nothing."""
    beds = Stay.objects.occupying_beds()
    changed = _claim(beds.exclude(unscored_since=None).order_by("unscored_since"), BATCH)
    share = BATCH // 4 if changed else BATCH
    stale = beds.filter(unscored_since=None).exclude(
        snapshot__models_used=models_used, snapshot__due_at__gt=timezone.now()
    )
    others = _claim(stale.order_by("snapshot__due_at"), share)
    # Patients in beds never wait behind a backlog of past stays.
    if len(others) < share and len(changed) < BATCH:
        past = Stay.objects.on_ward().exclude(unscored_since=None).exclude(IN_BED)
        others += _claim(past.order_by("-unscored_since"), share - len(others))
    return changed + others


def _claim(stays: QuerySet[Stay], most: int) -> list[int]:
    """The first that no other worker holds."""
    return claim_until_commit("scoring", list(stays.values_list("pk", flat=True)[: BATCH * 8]), most)


def _by_versions_seen(
    keys: Sequence[int], active: Sequence[ModelVersion]
) -> list[tuple[Sequence[int], Sequence[ModelVersion]]]:
    """The stays of a unit with a model of its own are scored apart from the rest."""
    special = {version.unit_id for version in active} - {None}
    if not special:
        return [(keys, active)] if keys else []
    groups: dict[int | None, list[int]] = {}
    for key, unit in Stay.objects.filter(pk__in=keys).values_list("pk", "unit"):
        groups.setdefault(unit if unit in special else None, []).append(key)
    versions = ModelVersion.objects.defer("card").order_by("pk")
    return [(some, list(versions.seen_in(unit))) for unit, some in groups.items()]


def _score_safely(keys: Sequence[int], versions: Sequence[ModelVersion], models_used: str) -> None:
    """One stay that cannot be scored is shown as such, and does not hold up the rest of the ward."""
    # Read before the data: a delivery that lands in between leaves the stay marked for another pass.
    revisions = dict(Stay.objects.filter(pk__in=keys).values_list("pk", "revision"))
    if not revisions:
        return
    try:
        with transaction.atomic():
            snapshots = _score(list(revisions), versions, models_used)
    except OperationalError:
        raise
    except Exception:
        if len(keys) > 1:
            for key in keys:
                _score_safely([key], versions, models_used)
            return
        logger.exception("Stay %s could not be scored", keys[0])
        Prediction.objects.filter(stay=keys[0], is_current=True).update(is_current=False)
        now = timezone.now()
        snapshots = [
            Snapshot(keys[0], computed_at=now, due_at=now + REFRESH, models_used=models_used, failed=True)
        ]
    save_all(snapshots)
    unchanged = reduce(or_, (Q(pk=key, revision=revision) for key, revision in revisions.items()))
    # A stay that a delivery holds is about to be marked again, so there is no need to wait for it.
    free = Stay.objects.filter(unchanged).select_for_update(skip_locked=True, no_key=True)
    Stay.objects.filter(pk__in=free.values("pk")).update(unscored_since=None)


def _score(keys: Sequence[int], versions: Sequence[ModelVersion], models_used: str) -> list[Snapshot]:
    stays = Stay.objects.filter(pk__in=keys)
    records = records_of(stays)
    key_of = dict(stays.values_list("source_id", "pk"))
    stay_keys = [key_of[stay_id] for stay_id in records.stays["stay_id"]]
    now = timezone.now()
    view = AsOf(
        records, records.stays.select("stay_id", moment=pl.min_horizontal("discharged_at", pl.lit(now)))
    )

    due_at = dict.fromkeys(stay_keys, now + REFRESH)
    for prediction in predictions_update(
        records=records, view=view, stay_keys=stay_keys, versions=versions, now=now
    ):
        if prediction.moment > now:
            due_at[prediction.stay_id] = min(due_at[prediction.stay_id], prediction.moment)

    stays_scored.send(None, records=records, view=view, stay_keys=stay_keys, versions=versions, now=now)

    return [
        Snapshot(
            stay_id=key,
            computed_at=now,
            due_at=due_at[key],
            models_used=models_used,
            is_septic=bool(is_septic),
            last_reading_at=datetime.fromtimestamp(last, UTC)
            if (last := last_reading_at(observed))
            else None,
            observations=observed,
            score_totals=assessed.totals,
            scores=assessed.scores,
        )
        for key, observed, is_septic, assessed in zip(
            stay_keys, observe(view), sepsis_recorded(view), assess(records, view), strict=True
        )
    ]
