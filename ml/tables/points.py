"""From real weights to small whole points."""

import numpy as np

from ml.arrays import Floats, Integers

_SCALES = 25


def concordance(totals: Integers, risks: np.ndarray) -> float:
    """The AUROC of whole-number totals: exact for 0/1 labels, and the expected one for probabilities."""
    events, others = np.bincount(totals, risks), np.bincount(totals, 1 - risks)
    return float(events @ (others.cumsum() - others / 2) / (events.sum() * others.sum()))


def search_points(indicators: np.ndarray, weights: Floats, risks: Floats, most: int) -> Integers:
    """Points from 1 to `most` that rank these risks best: the best rounding, then a point up or down."""
    by_term = np.ascontiguousarray(indicators.T)
    scaled = np.outer(np.linspace(1, most + 2, _SCALES), weights / weights.max(initial=1e-12))
    roundings = np.unique(scaled.round().clip(1, most).astype(np.int64), axis=0)
    points = max(roundings, key=lambda rounding: concordance(rounding @ by_term, risks))
    totals = points @ by_term
    best, improved = concordance(totals, risks), True
    while improved:
        improved = False
        for term, applies in enumerate(by_term):
            for step in (-1, 1):
                if not 1 <= points[term] + step <= most:
                    continue
                moved = totals + step * applies
                if (quality := concordance(moved, risks)) > best + 1e-9:
                    points[term] += step
                    totals, best, improved = moved, quality, True
    return points
