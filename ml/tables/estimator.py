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
from ml.evaluation.splits import usable_folds
from ml.features.engine import Matrix
from ml.tables.columns import Column
from ml.tables.logistic import risk_line, sigmoid
from ml.tables.scorer import TableScorer

_AS_FEATURES = {"dtype": np.float32, "ensure_all_finite": "allow-nan"}
# Above 0, so that the risks still rank patients as the totals do.
_LEAST_SHRINKAGE = 0.05


class PointsClassifier(ClassifierMixin, BaseEstimator):
    """After `fit`, `table_` scores the columns of X that `support_` lists.

    A table separates the stays it was chosen on better than it will any others. So the whole search is
    repeated in `cv` folds, and its risks are drawn towards the mean by the `shrinkage_` that those show.
    """

    terms: int
    max_variables: int | None
    max_points: int
    columns: Sequence[Column] | None
    cv: int | None
    support_: Integers
    table_: TableScorer
    shrinkage_: float

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with the same `groups` value, such as one patient's stays, share a fold."""
        self.__dict__.update(vars(self.fit_sizes(X, y, [self.terms], groups)[0]))
        return self

    def fit_sizes(
        self, X: ArrayLike, y: ArrayLike, sizes: Sequence[int], groups: ArrayLike | None = None
    ) -> list[Self]:
        """A fitted copy for each of these rising numbers of terms, at little more than the cost of one."""
        shared = copy(self)
        matrix, labels, columns = shared._checked(X, y)
        patients = np.arange(len(labels)) if groups is None else np.asarray(groups)
        tables = self._learn(matrix, labels, columns, sizes)
        shrinkages = self._shrinkages(matrix, labels, patients, columns, sizes)
        fitted = [copy(shared).set_params(terms=size) for size in sizes]
        for one, bands, shrinkage in zip(fitted, tables, shrinkages, strict=True):
            one.support_, one.shrinkage_ = np.array(list(bands), int), shrinkage
            one.table_ = _calibrated(bands, matrix, labels, shrinkage)
        return fitted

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

    def _shrinkages(
        self,
        matrix: Matrix,
        labels: Floats,
        patients: np.ndarray,
        columns: Sequence[Column],
        sizes: Sequence[int],
    ) -> list[float]:
        folds = usable_folds(labels, patients, 0, self.cv) if self.cv else []
        if not folds:
            return [1] * len(sizes)
        held_out: list[list[Floats]] = [[] for _ in sizes]
        for seen, unseen in folds:
            rows = matrix[seen], labels[seen]
            for log_odds, bands in zip(held_out, self._learn(*rows, columns, sizes), strict=True):
                found = _calibrated(bands, *rows).log_odds(matrix[:, list(bands)][unseen])
                log_odds.append(found - found.mean())
        outcomes = np.concatenate([labels[unseen] for _, unseen in folds])
        slopes = np.array([risk_line(np.concatenate(log_odds), outcomes)[0] for log_odds in held_out])
        slopes = slopes.clip(_LEAST_SHRINKAGE, 1)
        # The folds learned from fewer stays, and the excess, 1 / slope − 1, falls in proportion to those.
        share = len(folds[0][0]) / len(labels)
        return (slopes / (slopes + (1 - slopes) * share)).tolist()


def _calibrated(bands: dict[int, Bands], matrix: Matrix, labels: Floats, shrinkage: float = 1) -> TableScorer:
    return TableScorer.calibrated(list(bands.values()), matrix[:, list(bands)], labels, shrinkage)
