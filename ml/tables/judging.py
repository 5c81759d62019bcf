"""How well a table does on some stays. It is plain NumPy so that a page can judge an edit at once."""

from typing import Any

import numpy as np

from ml.arrays import Floats, Integers
from ml.features.engine import Matrix
from ml.tables.points import concordance
from ml.tables.scorer import TableScorer

_Z = 1.96
_GROUPS = 10
# A rate among fewer stays than this is mostly noise, and among very few it describes individuals.
_SMALLEST_GROUP = 20


def tally(totals: Integers, labels: np.ndarray) -> list[dict[str, Any]]:
    """Stays and events in runs of totals, each large enough to give a rate."""
    stays, events = np.bincount(totals), np.bincount(totals, labels)
    groups, low = [], int(totals.min())
    for total in range(low, len(stays)):
        count, above = int(stays[low : total + 1].sum()), stays[total + 1 :].sum()
        # Groups narrow towards the top, where stays are few and the risk changes fastest.
        wanted = max(_SMALLEST_GROUP, min(len(totals) / _GROUPS, above / 2))
        if not above or (count >= wanted and above >= _SMALLEST_GROUP):
            run = slice(low, total + 1)
            mean = float(np.arange(low, total + 1) @ stays[run] / count)
            groups.append(
                {"low": low, "high": total, "mean": mean, "stays": count, "events": int(events[run].sum())}
            )
            low = total + 1
    return groups


def wilson_interval(events: int, stays: int) -> tuple[float, float]:
    centre = events + _Z**2 / 2
    half = _Z * (events * (stays - events) / stays + _Z**2 / 4) ** 0.5
    return max(centre - half, 0) / (stays + _Z**2), min((centre + half) / (stays + _Z**2), 1)


def _placements(totals: Integers, labels: np.ndarray) -> tuple[Floats, Floats]:
    """For each event, the share of the others that it outranks; for each other, of the events above it."""
    events, others = np.bincount(totals, labels), np.bincount(totals, 1 - labels)
    outranks = (others.cumsum() - others / 2) / others.sum()
    outranked = 1 - (events.cumsum() - events / 2) / events.sum()
    return outranks[totals[labels == 1]], outranked[totals[labels == 0]]


def auroc_margin(totals: Integers, labels: np.ndarray, against: Integers | None = None) -> float:
    """Half the width of DeLong's 95% interval: for the AUROC, or its difference from that of `against`."""
    sides = list(_placements(totals, labels))
    if against is not None:
        sides = [ours - theirs for ours, theirs in zip(sides, _placements(against, labels), strict=True)]
    return _Z * float(sum(side.var(ddof=1) / len(side) for side in sides) ** 0.5)


def judge(scorer: TableScorer, matrix: Matrix, labels: np.ndarray) -> dict[str, Any]:
    totals = scorer.totals(matrix)
    return {
        "auroc": concordance(totals, labels),
        "margin": auroc_margin(totals, labels),
        "brier": float(np.mean((scorer.risk_by_total()[totals] - labels) ** 2)),
        "observed": tally(totals, labels),
    }
