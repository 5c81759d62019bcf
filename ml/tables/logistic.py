"""Logistic regression on a few columns. It is plain NumPy so that a page can refit an edited table."""

import numpy as np

from ml.arrays import Floats

# Negligible on real data, but keeps the weights finite when the outcomes separate perfectly.
_RIDGE = 0.05
_MAX_STEPS = 50


def sigmoid(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2


def fit_logistic(
    inputs: np.ndarray, labels: np.ndarray, ridge: float = _RIDGE, offset: Floats | float = 0
) -> tuple[Floats, float]:
    """The weights and intercept, by Newton's method with step halving. `offset` is added to the log-odds."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    penalty = np.append(np.full(inputs.shape[1], ridge), 1e-9)

    def loss(weights: Floats) -> float:
        log_odds = design @ weights + offset
        return float(np.logaddexp(0, log_odds).sum() - labels @ log_odds + penalty @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    for _ in range(_MAX_STEPS):
        risks = sigmoid(design @ weights + offset)
        curvature = (design.T * (risks * (1 - risks))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, design.T @ (labels - risks) - penalty * weights)
        if np.abs(step).max() < 1e-6:
            break
        current = loss(weights)
        while loss(weights + step) > current + 1e-9:
            step /= 2
        weights += step
    return weights[:-1], float(weights[-1])


def risk_line(totals: np.ndarray, labels: np.ndarray, shrinkage: float = 1) -> tuple[float, float]:
    """The slope and intercept from totals to log-odds. More points never mean less risk.

    The slope is multiplied by `shrinkage`, and the intercept keeps the mean risk right.
    """
    slope = max(float(fit_logistic(totals[:, None], labels)[0][0]), 0) * shrinkage
    centre = float(totals.mean())
    _, intercept = fit_logistic(np.empty((len(totals), 0)), labels, offset=slope * (totals - centre))
    return slope, intercept - slope * centre
