"""From a stay's hourly risks to its one live alert. Running this again changes nothing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from apps.accounts import audit
from apps.warning.models import Alert, Watch
from apps.warning.webhook import notify_soon
from ml.arrays import Floats
from ml.hourly.alerting import worse_than
from ml.hourly.changes import Changes
from ml.hourly.episodes import QUIET_HOURS, is_quiet
from ml.hourly.timeline import Mask

_ACTOR = "icuweb"


@dataclass(frozen=True)
class Course:
    """One stay's hours so far."""

    # Those of the stay's whole batch, in which its first hour is row `start`.
    batch: Changes
    start: int
    threshold: float
    risks: Floats
    urgency: Floats
    shocked: Mask
    shock_begins: Mask
    after_sepsis3: Mask
    on: Mask

    def changes(self, hour: int) -> dict[str, Any]:
        return self.batch.at([self.start + hour - 1])[0]

    def has_cleared_by(self, hour: int) -> bool:
        return bool(hour and is_quiet(self.urgency[:hour][-QUIET_HOURS:], self.threshold).all())

    @property
    def is_known(self) -> bool:
        return bool(len(self.risks)) and not np.isnan(self.risks[-1])

    @property
    def episode_began(self) -> int:
        """The first hour of the episode that is on now."""
        return int(np.flatnonzero(~self.on).max(initial=-1)) + 2


def alert_update(*, watch: Watch, course: Course, latest: Alert | None, now: datetime) -> Alert | None:
    """`latest` is the stay's most recent alert. Returns the one that is live afterwards."""
    live = latest if latest and not latest.ended_at else None
    if ending := _ending(watch, course):
        if live:
            _end(live, ending, now)
        return None
    if not course.is_known or not course.on[-1]:
        return live

    began = course.episode_began
    if latest is None or not _is_same_episode(latest, watch, course):
        if live:
            _end(live, Alert.Ending.CLEARED, now)
        return _raise(watch, course, began + int(np.nanargmax(course.urgency[began - 1 :])), now)
    if latest.ended_at:
        latest.ended_at, latest.ending = None, ""
        latest.save(update_fields=["ended_at", "ending"])
        audit.record(actor=_ACTOR, action="alert.resumed", subjects=[latest.uuid])
    if _has_worsened(latest, watch, course):
        _end(latest, Alert.Ending.WORSENED, now)
        return _raise(watch, course, watch.hours, now, worsens=latest)
    return latest


def _ending(watch: Watch, course: Course) -> Alert.Ending | None:
    if watch.is_septic:
        return Alert.Ending.SEPTIC
    if watch.stay.has_left:
        return Alert.Ending.LEFT
    return Alert.Ending.CLEARED if course.has_cleared_by(watch.hours) else None


def _has_worsened(alert: Alert, watch: Watch, course: Course) -> bool:
    """Since its answer: the odds have doubled, or there is a spell of shock that nobody was shown."""
    if not alert.known_risk or watch.hours <= alert.hour:
        return False
    if course.shocked[-1] and course.shock_begins[alert.known_shock_hour or 0 :].any():
        return True
    return watch.risk is not None and bool(watch.risk >= worse_than(alert.known_risk))


def _is_same_episode(alert: Alert, watch: Watch, course: Course) -> bool:
    """Late data can show that an ended episode went on, or that a live one cleared and another began."""
    began = course.episode_began
    if began <= alert.hour:
        return True
    return watch.end_of(began) <= alert.ended_at if alert.ended_at else not course.has_cleared_by(began - 1)


def _raise(watch: Watch, course: Course, peak: int, now: datetime, *, worsens: Alert | None = None) -> Alert:
    alert = Alert.objects.create(
        stay=watch.stay,
        model=watch.model,
        hour=watch.hours,
        raised_at=now,
        risk=float(course.risks[peak - 1]),
        threshold=course.threshold,
        changes=watch.changes if watch.changes and peak == watch.hours else course.changes(peak),
        is_worsening=worsens is not None,
        known_shock_hour=worsens.known_shock_hour if worsens else None,
        notify_at=notify_soon(now),
    )
    audit.record(
        actor=_ACTOR, action="alert.raised", subjects=[alert.uuid], detail={"stay": str(watch.stay.uuid)}
    )
    return alert


def _end(alert: Alert, ending: Alert.Ending, now: datetime) -> None:
    alert.ended_at, alert.ending, alert.notify_at = now, ending, None
    alert.save(update_fields=["ended_at", "ending", "notify_at"])
    audit.record(actor=_ACTOR, action="alert.ended", subjects=[alert.uuid])
