"""What the table learners share as scikit-learn classifiers."""

from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ml.arrays import Floats, Integers
from ml.clinical.bands import Bands
from ml.features.engine import Matrix
from ml.tables.columns import Column
from ml.tables.logistic import sigmoid
from ml.tables.scorer import TableScorer

_AS_FEATURES = {"dtype": np.float32, "ensure_all_finite": "allow-nan"}


class PointsClassifier(ClassifierMixin, BaseEstimator):
    """After `fit`, `table_` scores the columns of X that `support_` lists."""

    terms: int
    max_variables: int | None
    max_points: int
    columns: Sequence[Column] | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        matrix, labels, columns = self._checked(X, y)
        return self._adopt(self._learn(matrix, labels, columns, [self.terms])[0], matrix, labels)

    def fit_sizes(self, X: ArrayLike, y: ArrayLike, sizes: Sequence[int]) -> list[Self]:
        """A fitted copy for each of these rising numbers of terms, at little more than the cost of one."""
        shared = copy(self)
        matrix, labels, columns = shared._checked(X, y)
        return [
            copy(shared).set_params(terms=size)._adopt(bands, matrix, labels)
            for size, bands in zip(sizes, self._learn(matrix, labels, columns, sizes), strict=True)
        ]

    def totals(self, X: ArrayLike) -> Integers:
        check_is_fitted(self)
        return self.table_.totals(validate_data(self, X, reset=False, **_AS_FEATURES)[:, self.support_])

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.totals(X).astype(np.float64) * self.table_.slope + self.table_.intercept

    def predict_proba(self, X: ArrayLike) -> Floats:
        risks = sigmoid(self.decision_function(X))
        return np.column_stack([1 - risks, risks])

    def predict(self, X: ArrayLike) -> np.ndarray:
        is_likely = self.decision_function(X) > 0
        return self.classes_[is_likely.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags

    def _learn(
        self, matrix: Matrix, labels: Floats, columns: Sequence[Column], sizes: Sequence[int]
    ) -> list[dict[int, Bands]]:
        """For each size, the bands of the columns that score."""
        raise NotImplementedError

    def _checked(self, X: ArrayLike, y: ArrayLike) -> tuple[Matrix, Floats, Sequence[Column]]:
        for name in ("terms", "max_variables", "max_points"):
            if (limit := getattr(self, name)) is not None:
                check_scalar(limit, name, Integral, min_val=1)
        matrix, outcomes = validate_data(self, X, y, **_AS_FEATURES)
        check_classification_targets(outcomes)
        self.classes_, labels = np.unique(outcomes, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported, not {len(self.classes_)} class(es).")
        columns = self.columns or [Column()] * matrix.shape[1]
        if len(columns) != matrix.shape[1]:
            raise ValueError(f"X has {matrix.shape[1]} columns, but `columns` describes {len(columns)}.")
        return matrix, labels.astype(np.float64), columns

    def _adopt(self, bands: dict[int, Bands], matrix: Matrix, labels: Floats) -> Self:
        self.support_ = np.array(list(bands), int)
        self.table_ = TableScorer.calibrated(list(bands.values()), matrix[:, self.support_], labels)
        return self
