"""An alert is an episode: raised at the threshold, and cleared after six quiet hours."""

import numpy as np

from ml.hourly.timeline import Mask, Timeline

QUIET_HOURS = 6
# An hour is quiet only below this share of the threshold, so a risk that hovers there raises one alert.
QUIET_SHARE = 0.9


def alert_on(timeline: Timeline, triggers: Mask, quiet: Mask) -> Mask:
    """The hours in alert."""
    cleared = timeline.since(~quiet) >= QUIET_HOURS
    return timeline.since(triggers) < timeline.since(cleared)


def is_quiet(risks: np.ndarray, threshold: float | np.ndarray) -> Mask:
    """An hour with no risk is not quiet: a feed that falls silent clears nothing."""
    return risks < QUIET_SHARE * threshold


def risk_alert_on(
    timeline: Timeline, risks: np.ndarray, threshold: float | np.ndarray, may_raise: Mask
) -> Mask:
    return alert_on(timeline, may_raise & (risks >= threshold), is_quiet(risks, threshold))


def raised(timeline: Timeline, on: Mask) -> Mask:
    """The first hour of each episode."""
    return on & ((timeline.hour == 1) | ~timeline.earlier(on, 1))
