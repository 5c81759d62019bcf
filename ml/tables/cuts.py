"""Where a column's values may be cut."""

import math
from itertools import pairwise

import numpy as np

from ml.arrays import Floats

# Closer together in the tails, where the risk is.
_LOWER_HALF = np.array([0, 0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.29, 0.37, 0.46])
_QUANTILES = np.concatenate([_LOWER_HALF, 1 - _LOWER_HALF[::-1]]).clip(0.003, 0.997)
_CLUSTER_ROUNDS = 30


def _as_written(value: np.floating) -> float:
    """7.35 rather than 7.349999904632568."""
    return float(str(value))


def roundest(low: float, high: float, decimals: int) -> float | None:
    """The roundest number above `low` and up to `high`: a multiple of 100 beats one of 50, 10, 5, 1..."""
    middle = (low + high) / 2
    for exponent in range(math.ceil(math.log10(max(abs(low), abs(high)))), -decimals - 1, -1):
        for step in (5 * 10.0**exponent, 10.0**exponent):
            cut = round(math.floor(middle / step + 0.5) * step, decimals)
            if low < cut <= high:
                return cut
    return None


def round_cuts(values: np.ndarray, decimals: int | None) -> Floats:
    """One cut in each gap between quantiles."""
    ordered = np.sort(values)
    marks = [_as_written(v) for v in np.unique(ordered[(_QUANTILES * len(ordered)).astype(int)])]
    cuts = marks[1:] if decimals is None else [roundest(*gap, decimals) for gap in pairwise(marks)]
    return np.array([cut for cut in cuts if cut is not None])


def cluster_cuts(values: np.ndarray, decimals: int | None, clusters: int) -> Floats:
    """The boundaries between k-means clusters. In one dimension a cluster is a run of the sorted values."""
    ordered = np.sort(values).astype(np.float64)
    running = np.concatenate([[0], ordered.cumsum()])
    centres = np.unique(ordered)
    if len(centres) > clusters:
        centres = np.unique(np.quantile(ordered, np.linspace(0.01, 0.99, clusters)))
        for _ in range(_CLUSTER_ROUNDS):
            inner = np.searchsorted(ordered, (centres[:-1] + centres[1:]) / 2, side="right")
            ends = np.unique([0, *inner, len(ordered)])
            centres = np.diff(running[ends]) / np.diff(ends)
    cuts = (centres[:-1] + centres[1:]) / 2
    if decimals is not None:
        # Rounding down keeps `x ≤ cut` true of the same recorded values.
        cuts = np.round(np.floor(np.round(cuts * 10**decimals, 3)) / 10**decimals, decimals)
    return cuts[np.unique(cuts.astype(np.float32), return_index=True)[1]]
