"""Scoring some stays hour by hour. It runs in the bedside's scoring transaction, which holds those stays."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl

from apps.patients.bulk import save_all
from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from apps.warning.budgets import threshold_for
from apps.warning.models import MEETS_SEPSIS3, Alert, Watch
from apps.warning.raising import Course, alert_update
from ml.features.asof import AsOf
from ml.hourly.alerting import Alerting
from ml.hourly.changes import Changes
from ml.hourly.grid import Grid, hours_in, hours_until
from ml.hourly.sepsis3 import sepsis3_so_far
from ml.hourly.signals import MEASURED
from ml.hourly.warner import Warner
from ml.outcomes.registry import SEPSIS_ONSET, find_outcome
from ml.records import Records


def watches_update(
    *, records: Records, view: AsOf, stay_keys: Sequence[int], versions: Sequence[ModelVersion], now: datetime
) -> None:
    version = next((version for version in versions if version.outcome == SEPSIS_ONSET), None)
    if version is None:
        return
    warner = Warner(load_model(version))
    unread = ("sepsis_watch__risks", "sepsis_watch__in_episode", "sepsis_watch__changes")
    stays = (
        Stay.objects.select_related("unit__alert_budget", "sepsis_watch").defer(*unread).in_bulk(stay_keys)
    )
    # Locked, so that an answer given meanwhile is neither missed nor overwritten.
    alerts = Alert.objects.filter(stay__in=stay_keys).select_for_update().order_by("hour")
    latest = {alert.stay_id: alert for alert in alerts}

    before = [getattr(stays[key], "sepsis_watch", None) for key in stay_keys]
    so_far = view.admission.with_columns(hours=hours_until(pl.col("moment")))
    grid = Grid.of(records, so_far.with_columns(sepsis3=_sepsis3(records, so_far, before)), MEASURED)
    risks = warner.risks(grid, at_bedside=True)
    is_septic = ~find_outcome(SEPSIS_ONSET).concerns(view)

    thresholds = [threshold_for(stays[key].unit, version, warner.model.card) for key in stay_keys]
    timeline, changes, alerting = grid.timeline, Changes(warner, grid, risks), Alerting(grid, risks)
    on = alerting.on(np.repeat(thresholds, timeline.lengths))
    hourly: list[np.ndarray] = [
        risks,
        alerting.urgency,
        alerting.shocked,
        alerting.shock_begins,
        alerting.after_sepsis3,
        on,
    ]
    courses = [
        Course(changes, rows.start, threshold, *(column[rows] for column in hourly))
        for rows, threshold in zip(timeline.spans, thresholds, strict=True)
    ]
    watches = [
        _watch(stays[key], version, course, sepsis3, is_septic=septic)
        for key, course, sepsis3, septic in zip(
            stay_keys, courses, grid.stays["sepsis3"], is_septic.tolist(), strict=True
        )
    ]
    explained = {
        course.start + watch.hours - 1: watch
        for watch, course in zip(watches, courses, strict=True)
        if not (watch.reason or watch.stay.has_left)
    }
    for watch, told in zip(explained.values(), changes.at(list(explained)), strict=True):
        watch.changes = told
    for watch, course in zip(watches, courses, strict=True):
        watch.alert = alert_update(watch=watch, course=course, latest=latest.get(watch.stay_id), now=now)
    save_all(watches)


def _sepsis3(records: Records, stays: pl.DataFrame, watches: Sequence[Watch | None]) -> pl.Series:
    """It takes many SOFA scores, so it is worked out once in each hour of a stay."""
    known = {
        stay_id: watch.sepsis3
        for (stay_id, hours), watch in zip(stays.select("stay_id", "hours").rows(), watches, strict=True)
        if watch and watch.hours == hours
    }
    if len(known) < stays.height:
        onsets = sepsis3_so_far(records, stays.filter(~pl.col("stay_id").is_in(list(known))))
        known |= onsets.join(stays, on="stay_id").select("stay_id", hours_in(pl.col("onset_at"))).rows()
    return pl.Series([known.get(stay_id) for stay_id in stays["stay_id"]], dtype=pl.Float64)


def _watch(
    stay: Stay, version: ModelVersion, course: Course, sepsis3: float | None, *, is_septic: bool
) -> Watch:
    before = getattr(stay, "sepsis_watch", None)
    risks = [None if math.isnan(risk) else risk for risk in course.risks.tolist()]
    first_risks = before.first_risks[: len(risks)] if before else []
    reason = "Sepsis is recorded" if is_septic else _why_unknown(stay, version, course)
    return Watch(
        stay=stay,
        model=version,
        threshold=course.threshold,
        hours=len(risks),
        risk=None if reason else risks[-1],
        reason=reason,
        is_septic=is_septic,
        sepsis3=sepsis3,
        risks=risks,
        in_episode=course.on.tolist(),
        first_risks=first_risks + risks[len(first_risks) :],
        changes={},
    )


def _why_unknown(stay: Stay, version: ModelVersion, course: Course) -> str:
    youngest = load_model(version).requirements.youngest
    if youngest is not None and stay.age is not None and stay.age < youngest:
        return f"Not for patients under {youngest:g}"
    if not len(course.risks):
        return "In the first hour"
    if not course.is_known:
        return "No recent data"
    return MEETS_SEPSIS3 if course.after_sepsis3[-1] else ""
