"""Ridge logistic regression with what scikit-learn's lacks: signs, fractional targets and offsets."""

from typing import Self

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit
from sklearn.base import BaseEstimator

from ml.arrays import Floats
from ml.working import stop_if_unwanted

_MOST_STEPS = 200


class BoundedLogistic(BaseEstimator):
    """`penalty` and `lowest` apply to the coefficients: one number for all, or one each."""

    def __init__(self, penalty: float | Floats = 1, lowest: float | Floats = -np.inf) -> None:
        self.penalty = penalty
        self.lowest = lowest

    def fit(
        self, design: np.ndarray, targets: Floats, offset: float | Floats = 0, *, overwrite: bool = False
    ) -> Self:
        centre = design.mean(axis=0, dtype=float)
        # Single precision halves the time of the two products, which are nearly all the work.
        centred = np.subtract(design, centre, dtype=np.float32, out=design if overwrite else None)

        def loss(point: Floats) -> tuple[float, Floats]:
            stop_if_unwanted()
            weights = point[:-1]
            log_odds = (centred @ weights.astype(np.float32)).astype(float) + point[-1] + offset
            errors, pull = expit(log_odds) - targets, self.penalty * weights
            value = (np.logaddexp(0, log_odds) - targets * log_odds).sum() + pull @ weights / 2
            return value, np.append(errors.astype(np.float32) @ centred + pull, errors.sum())

        start = np.append(np.zeros(len(centre)), logit(targets.mean()) - np.mean(offset))
        bounds = Bounds(np.append(np.broadcast_to(self.lowest, len(centre)), -np.inf))
        options = {"maxiter": _MOST_STEPS, "ftol": 1e-6}
        point = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        self.coef_ = point[:-1]
        self.intercept_ = float(point[-1] - centre @ self.coef_)
        return self
