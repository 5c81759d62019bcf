"""Expected risks. Every patient's comes from a model that was fitted and calibrated without them.

The case-mix model is additive in log-odds, with one rising curve for each input. An unmeasured value
has the average effect. A short or sparse record can therefore not stand in for an early death, nor a
unit's charting habits for its name, as they would in a model free to use them.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import linalg, optimize

from ml.arrays import Floats
from ml.evaluation.splits import folds
from ml.tables.logistic import fit_logistic, sigmoid

# Given inputs, labels and patients, it returns the function from inputs to log-odds.
Learner = Callable[[np.ndarray, Floats, np.ndarray], Callable[[np.ndarray], Floats]]

_KNOTS = (0.002, 0.1, 0.5, 0.8, 0.95, 0.998)
_FEWEST_MEASURED = 20
_RIDGE = 25
_MOST_STEPS = 30
# In log-likelihood.
_CLOSE_ENOUGH = 0.5
_SMALLEST_RISK = 1e-4


def cross_fitted(learner: Learner, inputs: np.ndarray, labels: Floats, patients: np.ndarray) -> Floats:
    risks = np.empty(len(labels))
    for held in _folds(patients, 5):
        log_odds = learner(inputs[~held], labels[~held], patients[~held])
        risks[held] = sigmoid(log_odds(inputs[held]))
    return risks.clip(_SMALLEST_RISK, 1 - _SMALLEST_RISK)


def logistic(inputs: np.ndarray, labels: Floats, patients: np.ndarray) -> Callable[[np.ndarray], Floats]:
    weights, intercept = fit_logistic(inputs, labels, ridge=1)
    return lambda rows: rows @ weights + intercept


def rising_curves(*, graded: int, either_way: int) -> Learner:
    """For inputs whose first columns are `graded` and the rest flags, the last few of them `either_way`."""

    def learn(inputs: np.ndarray, labels: Floats, patients: np.ndarray) -> Callable[[np.ndarray], Floats]:
        expand = _basis(inputs, graded)
        design, unseen = expand(inputs), np.empty(len(labels))
        weights = _fit(design, labels, either_way)
        for held in _folds(patients, 3):
            unseen[held] = _times(design[held], _fit(design[~held], labels[~held], either_way, weights))
        calibrate = _calibration(unseen, labels)
        return lambda rows: calibrate(_times(expand(rows), weights))

    return learn


def _folds(patients: np.ndarray, count: int) -> list[np.ndarray]:
    # Not stratified, so that a patient's outcome does not even choose who their model learns from.
    return [held for held in folds(np.zeros(len(patients)), patients, 0, count) if held.any()]


def _basis(inputs: np.ndarray, graded: int) -> Callable[[np.ndarray], np.ndarray]:
    """Each graded input as a straight line and as ramps between its quantiles; then the flags and a 1."""
    ramps = []
    for column in range(graded):
        values = inputs[~np.isnan(inputs[:, column]), column]
        if len(values) >= _FEWEST_MEASURED and len(knots := np.unique(np.quantile(values, _KNOTS))) > 1:
            spread = values.clip(knots[0], knots[-1]).std()
            spans = [(knots[0], knots[-1]), *pairwise(knots)]
            ramps += [(column, low, high, values.clip(low, high).mean(), spread) for low, high in spans]

    def expand(rows: np.ndarray) -> np.ndarray:
        design = np.ones((len(rows), len(ramps) + rows.shape[1] - graded + 1), np.float32, order="F")
        for place, (column, low, high, mean, spread) in enumerate(ramps):
            # Each ramp's own mean: any one stand-in value could be singled out by a bend in the curve.
            rise = (rows[:, column].clip(low, high) - mean) / spread
            design[:, place] = np.where(np.isnan(rise), 0, rise)
        # Doubled, as a flag's usual spread is about half a graded input's.
        design[:, len(ramps) : -1] = 2 * np.nan_to_num(rows[:, graded:])
        return design

    return expand


def _fit(design: np.ndarray, labels: Floats, either_way: int, start: Floats | None = None) -> Floats:
    """Ridge logistic regression with no negative weight, but for the last few and the intercept."""
    penalty = np.append(np.full(design.shape[1] - 1, _RIDGE), 0.01)
    # A weight of either sign is the difference of two that are not negative.
    signs = np.eye(len(penalty))
    signs = np.hstack([signs, -signs[:, -either_way - 1 :]])

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = _times(design, weights)
        risks = sigmoid(log_odds).clip(1e-12, 1 - 1e-12)
        return -np.log(np.where(labels, risks, 1 - risks)).sum() + penalty @ weights**2 / 2, risks

    weights = np.zeros(len(penalty)) if start is None else start
    current, risks = loss(weights)
    for _ in range(_MOST_STEPS):
        # Newton's method, with each step's quadratic solved as non-negative least squares.
        weighted = design * np.sqrt(risks * (1 - risks)).astype(np.float32)[:, None]
        curvature = weighted.T @ weighted + np.diag(penalty + 1e-5 * len(labels))
        slope = (labels - risks).astype(np.float32) @ design - penalty * weights
        root = linalg.cholesky(curvature)
        target = root @ weights + linalg.solve_triangular(root, slope, trans="T")
        step = signs @ optimize.nnls(root @ signs, target, maxiter=20 * len(penalty))[0] - weights
        while slope @ step > _CLOSE_ENOUGH and (tried := loss(weights + step))[0] > current:
            step /= 2
        weights = weights + step
        if slope @ step <= _CLOSE_ENOUGH:
            break
        current, risks = tried
    return weights


def _times(design: np.ndarray, weights: Floats) -> Floats:
    return (design @ weights.astype(np.float32)).astype(float)


def _calibration(log_odds: Floats, labels: Floats) -> Callable[[Floats], Floats]:
    """A rising line that may bend towards each end, where units of unusual case mix have their patients."""
    knots = [-np.inf, *np.quantile(log_odds, (0.25, 0.6, 0.9)), np.inf]

    def bent(values: Floats) -> np.ndarray:
        ramps = [values.clip(*span) - np.clip(knots[2], *span) for span in pairwise(knots)]
        # The straight part is magnified so that the ridge holds back only the bends.
        return np.column_stack([5 * sum(ramps), *ramps, np.ones(len(values))]).astype(np.float32)

    weights = _fit(bent(log_odds), labels, either_way=0)
    return lambda values: _times(bent(values), weights)
