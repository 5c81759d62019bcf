"""The bedside's rules for alerts. The ward, `predict`, reports and budgets all apply these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.arrays import Floats
from ml.hourly.episodes import alert_on, raised, risk_alert_on
from ml.hourly.grid import Grid
from ml.hourly.signals import looks_shocked, recently_abnormal
from ml.hourly.timeline import Mask

# The `variable` of the driver that says an alert was raised by the picture of shock.
SHOCK = "shock"
_WORSENING = 2


def worse_than(risk: float | Floats) -> float | Floats:
    """The risk at twice these odds, at which an answered alert is raised again."""
    return _WORSENING * risk / (1 + (_WORSENING - 1) * risk)


@dataclass(frozen=True)
class Alerting:
    # Its stays may have `sepsis3`: the hours from admission at which they met Sepsis-3.
    grid: Grid
    risks: Floats

    @cached_property
    def shocked(self) -> Mask:
        return looks_shocked(self.grid) & ~np.isnan(self.risks)

    @cached_property
    def shock_begins(self) -> Mask:
        """A spell of shock ends as an episode does, after six hours without it."""
        return raised(self.grid.timeline, alert_on(self.grid.timeline, self.shocked, ~self.shocked))

    @cached_property
    def urgency(self) -> Floats:
        """What is held against the threshold: the risk, but no threshold silences the picture of shock."""
        return np.where(self.shocked, 1, self.risks)

    @cached_property
    def after_sepsis3(self) -> Mask:
        """Not the hour in which the criteria are met: that may be the very hour the patient worsens."""
        timeline = self.grid.timeline
        if "sepsis3" not in self.grid.stays:
            return np.zeros(len(timeline), bool)
        return timeline.hour > np.ceil(self.grid.stays["sepsis3"].to_numpy())[timeline.stay]

    def on(self, threshold: float | Floats) -> Mask:
        return risk_alert_on(self.grid.timeline, self.urgency, threshold, self._may_raise)

    def raised_again(self, on: Mask) -> Mask:
        """The hours in which an alert would return on worsening, were each answered within its hour."""
        starts = raised(self.grid.timeline, on)
        alerts = starts | self.shock_begins
        rows = np.flatnonzero(on & ~self.after_sepsis3)
        # Each round finds the first doubling after every alert. Only the other doublings can double again.
        while len(rows):
            latest = self.grid.timeline.latest(alerts)[rows]
            is_worse = self.risks[rows] >= worse_than(self.risks[latest])
            rows, firsts = rows[is_worse], np.unique(latest[is_worse], return_index=True)[1]
            alerts[rows[firsts]] = True
            rows = np.delete(rows, firsts)
        return alerts & ~starts

    @cached_property
    def _may_raise(self) -> Mask:
        return self.shocked | (recently_abnormal(self.grid) & ~self.after_sepsis3)
