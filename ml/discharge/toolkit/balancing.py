"""Making rare events count. Both ways act only while fitting."""

from typing import Any, Self

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from ml.arrays import Floats

_NEIGHBOURS = 8
# Over-sampling by 300% makes three new events for each real one.
_GROWTH = 4


def smote_and_undersample(matrix: Floats, labels: np.ndarray, seed: int) -> tuple[Floats, np.ndarray]:
    """Grows the events, though never past the others, and then thins the others to as many."""
    events, others = int(labels.sum()), int((labels == 0).sum())
    if 1 < events < others:
        neighbours, wanted = min(_NEIGHBOURS, events - 1), min(_GROWTH * events, others)
        smote = SMOTE(sampling_strategy={1: wanted}, k_neighbors=neighbours, random_state=seed)
        matrix, labels = smote.fit_resample(matrix, labels)
    return RandomUnderSampler(random_state=seed).fit_resample(matrix, labels)


class Weighted(ClassifierMixin, BaseEstimator):
    """Fits a learner with each event weighing `event_weight`; with None, the two outcomes weigh the same."""

    def __init__(self, learner: Any, event_weight: float | None = None) -> None:
        self.learner = learner
        self.event_weight = event_weight

    def fit(self, matrix: Floats, labels: np.ndarray, sample_weight: Floats | float = 1) -> Self:
        weight = self.event_weight or (labels == 0).sum() / labels.sum()
        weights = np.where(labels == 1, weight, 1) * sample_weight
        self.learner_ = clone(self.learner).fit(matrix, labels, sample_weight=weights / weights.mean())
        self.classes_ = self.learner_.classes_
        return self

    def predict_proba(self, matrix: Floats) -> Floats:
        return self.learner_.predict_proba(matrix)
