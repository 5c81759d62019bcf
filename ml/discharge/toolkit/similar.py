"""Ensembles built on groups of similar patients."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cluster import KMeans
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import QuantileTransformer

from ml.arrays import Floats
from ml.evaluation.metrics import rarer_count

_FEWEST_IN_A_CLUSTER = 10


def _grouping(matrix: Floats, groups: int, seed: int) -> Pipeline:
    """Similarity is by rank, or a few extreme results would each get a cluster of their own."""
    return make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True),
        QuantileTransformer(n_quantiles=min(20, len(matrix)), random_state=seed),
        KMeans(groups, n_init=3, random_state=seed),
    ).fit(matrix)


class SimilarBags(ClassifierMixin, BaseEstimator):
    """Sets all the events against each bag of similar other patients, and averages by the bags' sizes."""

    def __init__(self, learner: Any, bags: int = 5, seed: int = 0) -> None:
        self.learner = learner
        self.bags = bags
        self.seed = seed

    def fit(self, matrix: Floats, labels: np.ndarray) -> Self:
        bag = _grouping(matrix[labels == 0], self.bags, self.seed).predict(matrix)
        numbers, self.sizes_ = np.unique(bag[labels == 0], return_counts=True)
        members = [(bag == number) | (labels == 1) for number in numbers]
        self.learners_ = [clone(self.learner).fit(matrix[rows], labels[rows]) for rows in members]
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, matrix: Floats) -> Floats:
        return np.average([one.predict_proba(matrix) for one in self.learners_], axis=0, weights=self.sizes_)


class PerCluster(ClassifierMixin, BaseEstimator):
    """Asks the model of the patient's own cluster. One with too few events has a model of everyone."""

    def __init__(self, learner: Any, clusters: int = 3, seed: int = 0) -> None:
        self.learner = learner
        self.clusters = clusters
        self.seed = seed

    def fit(self, matrix: Floats, labels: np.ndarray) -> Self:
        self.grouping_ = _grouping(matrix, self.clusters, self.seed)
        cluster = self.grouping_.predict(matrix)
        self.learners_ = []
        for number in range(self.clusters):
            rows = cluster == number
            rows |= rarer_count(labels[rows]) < _FEWEST_IN_A_CLUSTER
            learner = clone(self.learner).fit(matrix[rows], labels[rows])
            # Balancing hides that one cluster is sicker than another, so each gets its own rate back.
            shares = np.bincount(labels[rows]) / rows.sum()
            self.learners_.append((learner, shares / learner.predict_proba(matrix[rows]).mean(axis=0)))
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, matrix: Floats) -> Floats:
        answers = np.array([learner.predict_proba(matrix) * factors for learner, factors in self.learners_])
        own = answers[self.grouping_.predict(matrix), np.arange(len(matrix))]
        return own / own.sum(axis=1, keepdims=True)
