"""Whether the risks are the right size, which AUROC cannot tell."""

from typing import Any

import numpy as np
from scipy import optimize, special, stats

from ml.evaluation.metrics import SMALLEST_GROUP, calibration_slope, log_odds_of

GROUPS = 10


def quantile_groups(values: np.ndarray, count: int) -> np.ndarray:
    """Numbers the values' groups from 0 upward. Equal values stay together, so there may be fewer groups."""
    place = (stats.rankdata(values) - 0.5) / len(values)
    return np.unique((place * count).astype(int), return_inverse=True)[1]


def calibration(labels: np.ndarray, risks: np.ndarray) -> dict[str, Any]:
    group = quantile_groups(risks, min(GROUPS, len(risks) // SMALLEST_GROUP))
    stays, observed, expected = np.bincount(group), np.bincount(group, labels), np.bincount(group, risks)
    pearson = (observed - expected) ** 2 / expected
    return {
        "slope": calibration_slope(labels, risks),
        "intercept": _intercept(labels, log_odds_of(risks)),
        "observed": labels.sum(),
        "expected": risks.sum(),
        "hosmer_lemeshow": _chi_squared(pearson / (1 - expected / stays)),
        "pearson": _chi_squared(pearson),
        "deciles": [_decile(*counts) for counts in zip(stays, observed.astype(int), expected, strict=True)],
    }


def _intercept(labels: np.ndarray, log_odds: np.ndarray) -> float:
    """The shift in log-odds that makes expected events equal observed ones, with the slope held at 1."""
    return optimize.brentq(lambda shift: special.expit(log_odds + shift).sum() - labels.sum(), -50, 50)


def _chi_squared(terms: np.ndarray) -> dict[str, float]:
    # Nothing was fitted to these stays, so no degree of freedom is lost.
    return {"statistic": terms.sum(), "degrees": len(terms), "p": stats.chi2.sf(terms.sum(), len(terms))}


def _decile(stays: int, observed: int, expected: float) -> dict[str, float]:
    low, high = stats.binomtest(observed, stays).proportion_ci(method="wilson")
    return {"stays": stays, "observed": observed, "expected": expected, "low": low, "high": high}
