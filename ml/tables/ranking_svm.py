from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC

from ml.arrays import Floats

_MOST_PAIRS = 20_000


class RankingSVM(ClassifierMixin, BaseEstimator):
    """A linear SVM on the differences between stays with the outcome and stays without."""

    def __init__(self, C: float = 0.02, random_state: int = 0) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: Floats, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        random = np.random.default_rng(self.random_state)
        pairs = min(2 * len(y), _MOST_PAIRS)
        others, events = (random.choice(np.flatnonzero(y == label), pairs) for label in self.classes_)
        signs = np.resize([1, -1], pairs)
        # The pairs hold no more evidence than the rarer outcome's stays do.
        strength = self.C * min((y == label).sum() for label in self.classes_) / pairs
        svm = LinearSVC(C=strength, fit_intercept=False).fit((X[events] - X[others]) * signs[:, None], signs)
        self.coef_ = svm.coef_[0]
        return self

    def decision_function(self, X: Floats) -> Floats:
        return X @ self.coef_

    def predict(self, X: Floats) -> np.ndarray:
        return self.classes_[(self.decision_function(X) > 0).astype(int)]
