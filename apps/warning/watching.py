"""Scoring some stays hour by hour. It runs in the bedside's scoring transaction, which holds those stays."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import polars as pl

from apps.patients.models import Stay
from apps.registry.models import ModelVersion
from apps.registry.services import load_model
from apps.warning.budgets import threshold_for
from apps.warning.models import Alert, Watch
from apps.warning.raising import Course, alert_update
from ml.features.asof import AsOf
from ml.hourly.episodes import risk_alert_on
from ml.hourly.grid import Grid, hours_until
from ml.hourly.signals import MEASURED, recently_abnormal, urgency
from ml.hourly.warner import Warner
from ml.outcomes.registry import SEPSIS_ONSET, find_outcome
from ml.records import Records

_FIELDS = [field.name for field in Watch._meta.concrete_fields if not field.primary_key]


def watches_update(
    *, records: Records, view: AsOf, stay_keys: Sequence[int], versions: Sequence[ModelVersion], now: datetime
) -> None:
    version = next((version for version in versions if version.outcome == SEPSIS_ONSET), None)
    if version is None:
        return
    warner = Warner(load_model(version))
    grid = Grid.of(records, view.admission.with_columns(hours=hours_until(pl.col("moment"))), MEASURED)
    risks, may_raise = warner.risks(grid, at_bedside=True), recently_abnormal(grid)
    urgent = urgency(grid, risks)
    is_septic = ~find_outcome(SEPSIS_ONSET).concerns(view)

    stays = Stay.objects.select_related("unit__alert_budget", "sepsis_watch").in_bulk(stay_keys)
    # Locked, so that an answer given meanwhile is neither missed nor overwritten.
    alerts = Alert.objects.filter(stay__in=stay_keys).select_for_update().order_by("hour")
    latest = {alert.stay_id: alert for alert in alerts}

    watches = []
    for position, key in enumerate(stay_keys):
        stay, rows = stays[key], grid.timeline.stay == position
        own, threshold = (
            grid.select(grid.stays[position]),
            threshold_for(stay.unit, version, warner.model.card),
        )
        on = risk_alert_on(own.timeline, urgent[rows], threshold, may_raise[rows])
        course = Course(warner, own, risks[rows], urgent[rows], on, threshold)
        watch = _watch(stay, version, course, is_septic=bool(is_septic[position]))
        watch.alert = alert_update(watch=watch, course=course, latest=latest.get(key), now=now)
        watches.append(watch)
    Watch.objects.bulk_create(watches, update_conflicts=True, unique_fields=["stay"], update_fields=_FIELDS)


def _watch(stay: Stay, version: ModelVersion, course: Course, *, is_septic: bool) -> Watch:
    before = getattr(stay, "sepsis_watch", None)
    risks = [None if math.isnan(risk) else risk for risk in course.risks.tolist()]
    first_risks = before.first_risks[: len(risks)] if before else []
    reason = "Sepsis is recorded" if is_septic else _why_unknown(stay, course)
    return Watch(
        stay=stay,
        model=version,
        threshold=course.threshold,
        hours=len(risks),
        risk=None if reason else risks[-1],
        reason=reason,
        is_septic=is_septic,
        risks=risks,
        in_episode=course.on.tolist(),
        first_risks=first_risks + risks[len(first_risks) :],
        changes={} if reason or stay.has_left else course.changes(len(risks)),
    )


def _why_unknown(stay: Stay, course: Course) -> str:
    youngest = course.warner.model.requirements.youngest
    if youngest is not None and stay.age is not None and stay.age < youngest:
        return f"Not for patients under {youngest:g}"
    if not len(course.risks):
        return "In the first hour"
    return "No recent data" if np.isnan(course.risks[-1]) else ""
