"""Logistic regression on a few columns. It is plain NumPy so that a page can refit an edited table."""

import numpy as np

from ml.arrays import Floats

# Negligible on real data, but keeps the weights finite when the outcomes separate perfectly.
_RIDGE = 0.05
_MAX_STEPS = 50


def sigmoid(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2


def fit_logistic(inputs: np.ndarray, labels: np.ndarray, ridge: float = _RIDGE) -> tuple[Floats, float]:
    """The weights and intercept, by Newton's method with step halving."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    penalty = np.append(np.full(inputs.shape[1], ridge), 1e-9)

    def loss(weights: Floats) -> float:
        log_odds = design @ weights
        return float(np.logaddexp(0, log_odds).sum() - labels @ log_odds + penalty @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    for _ in range(_MAX_STEPS):
        risks = sigmoid(design @ weights)
        curvature = (design.T * (risks * (1 - risks))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, design.T @ (labels - risks) - penalty * weights)
        if np.abs(step).max() < 1e-6:
            break
        current = loss(weights)
        while loss(weights + step) > current + 1e-9:
            step /= 2
        weights += step
    return weights[:-1], float(weights[-1])


def risk_line(totals: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The slope and intercept from total points to log-odds. More points never mean less risk."""
    (slope,), intercept = fit_logistic(totals[:, None], labels)
    return (float(slope), intercept) if slope > 0 else (0, fit_logistic(totals[:, None][:, :0], labels)[1])
