"""Back to the true rate, whatever balancing or a learner's own scale did to its scores."""

import numpy as np

from ml.arrays import Floats
from ml.learners.logistic import BoundedLogistic

# In log-odds per standard deviation of the score. A few events must not make a model sure, or reverse it.
_PENALTY, _LOWEST_SLOPE = 1, 0.05
_NO_SPREAD = 1e-6


def recalibration(unseen_scores: Floats, labels: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that give log-odds, from scores of patients whom the scorer had not seen."""
    spread = float(unseen_scores.std())
    spread = spread if spread > _NO_SPREAD else 1
    line = BoundedLogistic(_PENALTY, _LOWEST_SLOPE).fit(unseen_scores[:, np.newaxis] / spread, labels)
    return float(line.coef_[0]) / spread, line.intercept_
