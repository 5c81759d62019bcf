"""Ratios of observed to expected deaths: intervals, funnel limits and shrinkage.

The limits follow Spiegelhalter (Stat Med 2005;24:1185). The square root of a ratio has variance 1 / 4E.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from ml.arrays import Floats

FEWEST_EXPECTED = 5
FEWEST_UNITS = 10
WARNING, ALARM = 0.95, 0.998

_WINSORISED = 0.1
# Half-normal, for the spread of true root ratios: most units lie within about 40% of expected.
_SPREAD_PRIOR = 0.1


def _z(coverage: float) -> float:
    return NormalDist().inv_cdf((1 + coverage) / 2)


def exact_interval(observed: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Garwood's 95% interval for the ratio."""
    from scipy.special import gammaincinv

    low = np.where(observed > 0, gammaincinv(np.maximum(observed, 1), 0.025), 0)
    return low / expected, gammaincinv(observed + 1, 0.975) / expected


@dataclass(frozen=True)
class Funnel:
    # The variance between units beyond chance; None when there are too few units to tell.
    tau_squared: float | None

    @classmethod
    def of(cls, observed: Floats, expected: Floats) -> Self:
        judged = expected >= FEWEST_EXPECTED
        count = int(judged.sum())
        if count < FEWEST_UNITS:
            return cls(None)
        z = np.sort(2 * (np.sqrt(observed[judged]) - np.sqrt(expected[judged])))
        tail = int(count * _WINSORISED)
        excess = (z.clip(z[tail], z[-tail - 1]) ** 2).sum() - (count - 1)
        weights = 4 * expected[judged]
        return cls(max(0, float(excess / (weights.sum() - (weights**2).sum() / weights.sum()))))

    def limits(self, expected: Floats, coverage: float) -> tuple[Floats, Floats]:
        reach = _z(coverage) * np.sqrt(1 / (4 * expected) + (self.tau_squared or 0))
        return np.maximum(1 - reach, 0) ** 2, (1 + reach) ** 2

    def flags(self, observed: Floats, expected: Floats, coverage: float = ALARM) -> list[str]:
        """`high`, `low` or empty; always empty for a unit that is too small to judge."""
        judged = expected >= FEWEST_EXPECTED
        safe = np.where(judged, expected, 1)
        ratio, (low, high) = observed / safe, self.limits(safe, coverage)
        return np.select([judged & (ratio > high), judged & (ratio < low)], ["high", "low"], "").tolist()


def shrunken(observed: Floats, expected: Floats) -> tuple[Floats, Floats, Floats]:
    """Each ratio drawn towards 1 by as much as chance explains, with its 95% interval.

    How far units truly differ is averaged over, not fixed, so a few units give wide intervals.
    """
    distance, noise = np.sqrt(observed / expected) - 1, 1 / (4 * expected)
    spread = np.linspace(0.002, 0.6, 150)[:, None]
    total = spread**2 + noise
    support = -((np.log(total) + distance**2 / total).sum(axis=1) + (spread[:, 0] / _SPREAD_PRIOR) ** 2) / 2
    weights = np.exp(support - support.max())
    weights /= weights.sum()
    kept = spread**2 / total
    mean = weights @ (kept * distance)
    reach = _z(WARNING) * np.sqrt(weights @ (kept * noise + (kept * distance - mean) ** 2))
    return (1 + mean) ** 2, np.maximum(1 + mean - reach, 0) ** 2, (1 + mean + reach) ** 2
