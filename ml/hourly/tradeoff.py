"""What an alert catches and what it costs, over the hours in which patients were not yet septic."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ml.clinical.scores.registry import SCORES
from ml.hourly.alerting import Alerting
from ml.hourly.cohort import from_onset
from ml.hourly.comparators import COMPARATORS
from ml.hourly.episodes import alert_on, raised
from ml.hourly.grid import Grid
from ml.hourly.timeline import Mask

Figures = dict[str, Any]

WINDOW_HOURS = 12
_THRESHOLDS = 40
_SHARES_OF_SIRS = {"episodes": 0.58, "hours_in_alert": 0.63, "others_alerted": 0.58}


def alert_figures(grid: Grid, on: Mask) -> Figures:
    """`caught` is an alert on in the 12 hours before onset; `newly_raised` is one that began in them."""
    timeline, hours = grid.timeline, from_onset(grid)
    septic = grid.stays["onset"].is_not_null().to_numpy()
    starts, alerted = raised(timeline, on), timeline.stays_with(on)
    in_time = np.flatnonzero(on & (hours >= -WINDOW_HOURS))
    catches = in_time[np.unique(timeline.stay[in_time], return_index=True)[1]]
    began = np.flatnonzero(starts)
    lead = -hours[began[np.searchsorted(began, catches, side="right") - 1]]
    return {
        "caught": _share(len(catches), septic.sum()),
        "newly_raised": _share(timeline.stays_with(starts & (hours >= -WINDOW_HOURS)).sum(), septic.sum()),
        "lead_hours": float(np.median(lead)) if len(lead) else None,
        "episodes": _rate(starts),
        "hours_in_alert": float(on.mean()),
        "others_alerted": _share((alerted & ~septic).sum(), (~septic).sum()),
        "ppv": _share(len(catches), alerted.sum()) if septic.any() else None,
    }


def point_at(alerting: Alerting, threshold: float) -> Figures:
    on = alerting.on(threshold)
    again = _rate(alerting.raised_again(on))
    return {"threshold": threshold, "raised_again": again} | alert_figures(alerting.grid, on)


def comparator_figures(grid: Grid) -> list[Figures]:
    return [
        {"key": key, "label": f"{SCORES[key].label} ≥ {total}", "raised_again": 0.0}
        | alert_figures(grid, alert_on(grid.timeline, grid.columns[key], ~grid.columns[key]))
        for key, total in COMPARATORS.items()
    ]


def curve(alerting: Alerting) -> list[Figures]:
    """From the highest threshold down to where alerts stop multiplying because they no longer clear."""
    highest, lowest = np.nanquantile(alerting.risks, [0.999, 0.3])
    points = [point_at(alerting, t) for t in np.geomspace(highest, lowest, _THRESHOLDS).tolist()]
    return points[: int(np.argmax([point["episodes"] for point in points])) + 1]


def default_point(points: Sequence[Figures], comparators: Sequence[Figures]) -> Figures:
    """Until a unit sets its own budget, alerts cost it a little over half of what SIRS would."""
    sirs = next(rival for rival in comparators if rival["key"] == "sirs")
    return point_within(points, {name: share * sirs[name] for name, share in _SHARES_OF_SIRS.items()})


def ward_threshold(details: Mapping[str, Any], episodes: float | None = None) -> float:
    """From a model's card, for a unit's budget or for none."""
    if episodes is None and details["for_bedside"]:
        return details["threshold"]
    return point_within(details["curve"], {"episodes": episodes or details["budget"]})["threshold"]


def point_within(points: Sequence[Figures], limits: Mapping[str, float]) -> Figures:
    """The lowest threshold before any figure passes its limit, read between the curve's points."""
    for position, point in enumerate(points):
        if passed := [name for name, limit in limits.items() if point[name] > limit]:
            if not position:
                return point
            before = points[position - 1]
            way = min((limits[name] - before[name]) / (point[name] - before[name]) for name in passed)
            return {name: _between(before[name], value, way) for name, value in point.items()}
    return points[-1]


def _between(start: float | None, end: float | None, way: float) -> float | None:
    return start if start is None or end is None else start + way * (end - start)


def _rate(hours: Mask) -> float:
    """Per 100 patient-days."""
    return 100 * 24 * float(hours.mean())


def _share(some: float, of: float) -> float | None:
    return float(some / of) if of else None
