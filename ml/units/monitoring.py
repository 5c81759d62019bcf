"""One unit's deaths against its risks, admission by admission: VLAD, CUSUM and EWMA."""

from statistics import NormalDist
from typing import Any

import numpy as np

from ml.arrays import Floats, Integers
from ml.units.disclosure import block_ends

ODDS_RATIO = 2
ADMISSIONS_PER_FALSE_ALARM = 10_000
EWMA_WEIGHT = 0.01
EWMA_FALSE_ALARMS = 0.01

_STATES = 400


def _evidence(died: Floats | float, risks: Floats) -> Floats:
    """The log-likelihood ratio for raised odds (Steiner et al., Biostatistics 2000;1:441)."""
    return died * np.log(ODDS_RATIO) - np.log1p((ODDS_RATIO - 1) * risks)


def cusum(died: Floats, risks: Floats, limit: float) -> Floats:
    """It starts again from 0 after reaching the limit."""
    path, level = [], 0.0
    for step in _evidence(died, risks).tolist():
        level = max(0, (level if level < limit else 0) + step)
        path.append(level)
    return np.array(path)


def cusum_limit(risks: Floats, run_length: float = ADMISSIONS_PER_FALSE_ALARM) -> float:
    """The limit that patients with these risks reach by chance once in `run_length` admissions."""
    limit = 4.0
    for _ in range(12):
        # The run length grows about exponentially with the limit.
        shortfall = np.log(run_length / _run_length(risks, limit))
        if abs(shortfall) < 0.01:
            break
        limit = max(limit + 0.85 * shortfall, limit / 2)
    return float(limit)


def _run_length(risks: Floats, limit: float) -> float:
    """By a Markov chain on a grid of levels, with each step shared between its two nearest."""
    steps = np.concatenate([_evidence(1, risks), _evidence(0, risks)]) * (_STATES - 0.5) / limit
    steps = steps.clip(-_STATES, _STATES) + _STATES
    chances, below = np.concatenate([risks, 1 - risks]) / len(risks), steps.astype(int)
    moves = np.bincount(below, chances * (1 - steps + below), 2 * _STATES + 2)
    moves += np.bincount(below + 1, chances * (steps - below), 2 * _STATES + 2)
    levels = np.arange(_STATES)
    transitions = moves[levels - levels[:, None] + _STATES]
    transitions[:, 0] = moves.cumsum()[_STATES - levels]
    return float(np.linalg.solve(np.eye(_STATES) - transitions, np.ones(_STATES))[0])


def ewma(died: Floats, risks: Floats) -> dict[str, Floats]:
    """The smoothed death rate, the smoothed risk, and limits that allow for the skew of rare deaths."""
    from scipy.signal import lfilter

    def faded(values: Floats, power: int = 1) -> Floats:
        return lfilter([1], [1, -((1 - EWMA_WEIGHT) ** power)], values)

    weight, mean = faded(np.ones(len(risks))), faded(risks)
    variance = faded(risks * (1 - risks), 2)
    z = NormalDist().inv_cdf(1 - EWMA_FALSE_ALARMS / 2)
    centre = mean + (z**2 - 1) / 6 * faded(risks * (1 - risks) * (1 - 2 * risks), 3) / variance
    return {
        "observed": faded(died) / weight,
        "expected": mean / weight,
        "low": ((centre - z * np.sqrt(variance)) / weight).clip(0, 1),
        "high": ((centre + z * np.sqrt(variance)) / weight).clip(0, 1),
    }


def trend(died: Floats, risks: Floats, months: Integers) -> dict[str, Any] | None:
    """The three charts at the ends of runs of months, each with too many deaths to single one out."""
    ends = block_ends(died, months)
    if len(ends) < 2:
        return None
    limit = cusum_limit(risks)
    peaks = np.maximum.reduceat(cusum(died, risks, limit), np.append(0, ends[:-1] + 1))
    return {
        "months": months[ends].tolist(),
        "vlad": np.cumsum(risks - died)[ends].round().tolist(),
        "cusum": peaks.round(1).tolist(),
        "alarms": (peaks >= limit).tolist(),
        "limit": round(limit, 2),
        **{name: line[ends].round(3).tolist() for name, line in ewma(died, risks).items()},
    }
