"""Expected risks. Every patient's comes from a model that was fitted and calibrated without them.

The case-mix model is additive in log-odds, with one rising curve for each worst value. An unmeasured value
counts as a typical one. A short or sparse record can therefore not stand in for an early death, nor a
unit's charting habits for its name, as they would in a model free to use them.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from ml.arrays import Floats
from ml.evaluation.splits import folds
from ml.tables.logistic import fit_logistic, sigmoid

# Given inputs, labels and patients, it returns the function from inputs to log-odds.
Learner = Callable[[np.ndarray, Floats, np.ndarray], Callable[[np.ndarray], Floats]]

_KNOTS = (0.002, 0.1, 0.5, 0.8, 0.95, 0.998)
_FEWEST_MEASURED = 20
_RIDGE = 25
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
        for held in _folds(patients, 3):
            weights = _fit(design[~held], labels[~held], either_way)
            unseen[held] = design[held] @ weights
        weights = _fit(design, labels, either_way)
        calibrate = _calibration(unseen, labels)
        return lambda rows: calibrate(expand(rows) @ weights)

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
            spread, typical = values.clip(knots[0], knots[-1]).std(), np.median(values)
            spans = [(knots[0], knots[-1]), *zip(knots, knots[1:], strict=False)]
            ramps += [(column, low, high, typical, spread) for low, high in spans]

    def expand(rows: np.ndarray) -> np.ndarray:
        design = np.ones((len(rows), len(ramps) + rows.shape[1] - graded + 1), np.float32, order="F")
        for place, (column, low, high, typical, spread) in enumerate(ramps):
            rise = rows[:, column].clip(low, high) - np.clip(typical, low, high)
            design[:, place] = np.nan_to_num(rise / spread)
        # Doubled, as a flag's usual spread is about half a graded input's.
        design[:, len(ramps) : -1] = 2 * np.nan_to_num(rows[:, graded:])
        return design

    return expand


def _fit(design: np.ndarray, labels: Floats, either_way: int) -> np.ndarray:
    """Ridge logistic regression with no negative weight, but for the last few and the intercept."""
    penalty = np.append(np.full(design.shape[1] - 1, _RIDGE), 0.01)
    # Solving for weights of equal curvature takes several times fewer steps.
    scale = np.sqrt(np.einsum("ij,ij->j", design, design) * max(labels.var(), 0.01) + penalty)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled / scale
        log_odds = (design @ weights.astype(np.float32)).astype(float)
        risks = sigmoid(log_odds)
        value = np.logaddexp(0, log_odds).sum() - labels @ log_odds + penalty @ weights**2 / 2
        return value, ((risks - labels).astype(np.float32) @ design + penalty * weights) / scale

    lowest = np.zeros(len(scale))
    lowest[-either_way - 1 :] = -np.inf
    found = optimize.minimize(
        loss,
        np.zeros(len(scale)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lowest, np.inf),
        options={"gtol": 0.02, "maxiter": 200},
    )
    return (found.x / scale).astype(np.float32)


def _calibration(log_odds: Floats, labels: Floats) -> Callable[[Floats], Floats]:
    """A line that may bend towards each end, where units of unusual case mix have their patients."""
    low, middle, high = np.quantile(log_odds, (0.25, 0.6, 0.9))

    def bent(values: Floats) -> Floats:
        bends = np.minimum(values - low, 0), np.maximum(values - middle, 0), np.maximum(values - high, 0)
        # The straight part is magnified so that the ridge holds back only the bends.
        return np.column_stack([4 * (values - middle), *bends]).astype(float)

    weights, intercept = fit_logistic(bent(log_odds), labels, ridge=20)
    return lambda values: bent(values) @ weights + intercept
