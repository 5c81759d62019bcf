"""The utility score of the PhysioNet/Computing in Cardiology Challenge 2019."""

import numpy as np

from ml.arrays import Floats
from ml.hourly.timeline import Mask

# Hours from onset.
_EARLY, _BEST, _LATE = -12, -6, 3
_FALSE_ALERT, _MISSED = -0.05, -2


def gains(from_onset: Floats) -> Floats:
    """What an alert earns over silence in each hour. `from_onset` is −∞ for a patient who is never septic."""
    hours = np.clip(from_onset, 2 * _EARLY, _LATE + 1)
    rising = np.maximum((hours - _EARLY) / (_BEST - _EARLY), _FALSE_ALERT)
    lateness = (hours - _BEST) / (_LATE - _BEST)
    return np.select([hours <= _BEST, hours <= _LATE], [rising, 1 - lateness - _MISSED * lateness], 0)


def utility(from_onset: Floats, alerts: Mask) -> float | None:
    """0 for never alerting and 1 for the best possible; None if no patient is septic."""
    gain = gains(from_onset)
    best = gain[gain > 0].sum()
    return float(gain[alerts].sum() / best) if best else None


def best_threshold(from_onset: Floats, risks: Floats) -> float:
    """The middle of the thresholds within 2% of the highest utility, which is steadier than the peak."""
    order = np.argsort(-risks)
    earned = gains(from_onset)[order].cumsum()
    near = np.flatnonzero(earned >= earned.max() - 0.02 * abs(earned.max()))
    return float(np.sqrt(risks[order[near[0]]] * risks[order[near[-1]]]))
