"""The `logit-omp` method: LogitOMP-SS (Saha et al.), orthogonal matching pursuit on `x ≤ t` indicators."""

from collections.abc import Sequence

import numpy as np

from ml.arrays import Floats
from ml.clinical.bands import Bands
from ml.features.engine import Matrix
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.tables.columns import Column
from ml.tables.cuts import cluster_cuts
from ml.tables.estimator import PointsClassifier
from ml.tables.inputs import features
from ml.tables.limits import DEFAULT_TERMS
from ml.tables.logistic import fit_logistic, sigmoid
from ml.tables.method import fit_table
from ml.tables.thresholds import Side, Thresholds

__all__ = ["LogitOMPClassifier", "features", "fit"]

# A whole variable brings in thresholds that few stays fall beyond, whose weights need holding down.
_RIDGE = 1.0
_TINY = 1e-6


class _Pursuit:
    """A logistic regression that grows by the indicators that best explain its residual."""

    def __init__(self, thresholds: Thresholds, labels: Floats) -> None:
        self._thresholds, self._labels = thresholds, labels
        self._ones = np.ones(len(labels))
        self._counts = thresholds.sums(self._ones)
        # Every indicator's coordinates on an orthonormal basis of the intercept and those chosen.
        self._coordinates = self._counts[None] / np.sqrt(len(labels))
        self.terms: list[int] = []
        self.add([])

    def add(self, terms: Sequence[int]) -> None:
        for term in terms:
            left = (
                self._thresholds.sums(self._ones, within=term)
                - self._coordinates[:, term] @ self._coordinates
            )
            if left[term] > _TINY:
                self._coordinates = np.vstack([self._coordinates, left / np.sqrt(left[term])])
                self.terms.append(term)
        indicators = self._thresholds.indicators(self.terms)
        self.weights, intercept = fit_logistic(indicators, self._labels, _RIDGE)
        residual = self._labels - sigmoid(indicators @ self.weights + intercept)
        # The ridge leaves some residual along the chosen indicators, which no other should take credit for.
        with_residual = self._thresholds.sums(residual)
        along = np.linalg.solve(self._coordinates[1:, self.terms].T, with_residual[self.terms])
        self._with_residual = with_residual - along @ self._coordinates[1:]

    def best_term(self, allowed: np.ndarray) -> int | None:
        left = self._counts - (self._coordinates**2).sum(axis=0)
        gains = self._with_residual**2 / np.maximum(left, _TINY) * (allowed & (left > _TINY))
        return int(gains.argmax()) if gains.any() else None

    def gain_of_group(self, terms: np.ndarray) -> float:
        """The residual that these indicators explain together, less what as many would by chance."""
        indicators = self._thresholds.indicators(terms.tolist()).astype(np.float32)
        coordinates = self._coordinates[:, terms]
        left = indicators.T @ indicators - coordinates.T @ coordinates + _RIDGE * np.eye(len(terms))
        explained = self._with_residual[terms] @ np.linalg.solve(left, self._with_residual[terms])
        return float(explained - len(terms) * self._labels.var())


class LogitOMPClassifier(PointsClassifier):
    """A table of up to `terms` thresholds from k-means `clusters`, with weights rounded to `max_points`.

    With `max_variables` it is group-sparse: it adds a whole variable at a time, and then chooses the
    `terms` within those variables.
    """

    def __init__(
        self,
        terms: int = DEFAULT_TERMS,
        *,
        max_variables: int | None = None,
        max_points: int = 10,
        clusters: int = 8,
        columns: Sequence[Column] | None = None,
        cv: int | None = 3,
    ) -> None:
        self.terms = terms
        self.max_variables = max_variables
        self.max_points = max_points
        self.clusters = clusters
        self.columns = columns
        self.cv = cv

    def _learn(
        self, matrix: Matrix, labels: Floats, columns: Sequence[Column], sizes: Sequence[int]
    ) -> list[dict[int, Bands]]:
        thresholds = Thresholds(matrix, columns, self._sides, inclusive=True)
        allowed = np.ones(len(thresholds), bool)
        if self.max_variables is not None:
            allowed = _pursue_variables(thresholds, labels, self.max_variables)
        pursuit, tables = _Pursuit(thresholds, labels), []
        for size in sizes:
            while len(pursuit.terms) < size and (term := pursuit.best_term(allowed)) is not None:
                pursuit.add([term])
            scaled = pursuit.weights / np.abs(pursuit.weights).max(initial=_TINY) * self.max_points
            points = np.sign(scaled) * np.maximum(np.abs(scaled).round(), 1)
            tables.append(thresholds.fold(pursuit.terms, points.astype(int)))
        return tables

    def _sides(self, values: np.ndarray, column: Column) -> list[Side]:
        return [(cut, False) for cut in cluster_cuts(values, column.decimals, self.clusters).tolist()]


def _pursue_variables(thresholds: Thresholds, labels: Floats, count: int) -> np.ndarray:
    """Which terms belong to the `count` variables that, added whole, best explain the outcome."""
    pursuit, chosen = _Pursuit(thresholds, labels), np.zeros(len(thresholds), bool)
    groups = [np.flatnonzero(thresholds.variable == number) for number in np.unique(thresholds.variable)]
    for _ in range(min(count, len(groups))):
        group = groups.pop(int(np.argmax([pursuit.gain_of_group(group) for group in groups])))
        pursuit.add(group.tolist())
        chosen[group] = True
    return chosen


def learner(settings: Settings) -> LogitOMPClassifier:
    return LogitOMPClassifier(settings.terms or DEFAULT_TERMS, max_variables=settings.max_variables)


def fit(examples: Examples, settings: Settings) -> Fit:
    return fit_table(learner(settings), examples, settings)
