"""Choosing the terms whose weighted sum comes closest to a teacher's log-odds.

With a teacher the loss is weighted least squares, so the exact gain of every possible addition, and of every
possible swap of one term for another, follows from the chosen terms' covariances with the candidates.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ml.arrays import Floats
from ml.tables.logistic import sigmoid
from ml.tables.thresholds import Thresholds

_RIDGE = 1e-6
# A move must explain at least this share of the teacher's variance.
_MIN_GAIN = 1e-6


class TermSearch:
    def __init__(self, thresholds: Thresholds, teacher: Floats, max_variables: int | None = None) -> None:
        self._thresholds, self._max_variables = thresholds, max_variables
        risks = sigmoid(teacher)
        # Differences among the nearly safe matter less than those among the doubtful.
        self._weights = np.sqrt(risks * (1 - risks))
        self._weights /= self._weights.sum()
        target = teacher - self._weights @ teacher
        self._min_gain = max(_MIN_GAIN * float(self._weights @ target**2), 1e-15)
        self._share = thresholds.sums(self._weights)
        self._variance = self._share * (1 - self._share) + _RIDGE
        self._with_target = thresholds.sums(self._weights * target)
        self._covariances: dict[int, Floats] = {}

    def best(self, size: int) -> list[int]:
        """Up to `size` terms, all with positive weights, that no single swap improves."""
        terms: list[int] = []
        while len(terms) < size and (grown := self._first_positive(self._additions(terms))):
            terms = grown
        while terms and (swapped := self._first_positive(self._swaps(terms))):
            terms = swapped
        return terms

    def weights(self, terms: Sequence[int]) -> np.ndarray:
        return np.linalg.solve(self._covariance(terms)[:, terms], self._with_target[terms])

    def _covariance(self, terms: Sequence[int]) -> Floats:
        """These terms × all terms."""
        for term in set(terms) - self._covariances.keys():
            row = self._thresholds.sums(self._weights, within=term) - self._share[term] * self._share
            row[term] += _RIDGE
            self._covariances[term] = row
        return np.array([self._covariances[term] for term in terms]).reshape(len(terms), len(self._share))

    def _project(self, terms: list[int]) -> tuple[Floats, Floats, Floats, Floats]:
        """Regresses every candidate on the chosen terms.

        Gives the coefficients, the inverse covariance's diagonal, and what is left of each candidate's
        covariance with the target and of its variance.
        """
        covariance = self._covariance(terms)
        inverse = np.linalg.inv(covariance[:, terms])
        coefficients = inverse @ covariance
        with_target = self._with_target - self._with_target[terms] @ coefficients
        variance = np.maximum(self._variance - (coefficients * covariance).sum(axis=0), _RIDGE)
        return coefficients, np.diag(inverse), with_target, variance

    def _additions(self, terms: list[int]) -> Iterator[list[int]]:
        _, _, with_target, variance = self._project(terms)
        allowed = ~self._clashes(terms).any(axis=0) & self._within_variable_limit(terms)
        gains = np.maximum(with_target, 0) ** 2 / variance * allowed
        return ([*terms, term] for term in self._descending(gains))

    def _swaps(self, terms: list[int]) -> Iterator[list[int]]:
        coefficients, precision, with_target, variance = self._project(terms)
        weights, precision = self.weights(terms)[:, None], precision[:, None]
        # Row i undoes the projection on term i alone.
        with_target = with_target + coefficients * weights / precision
        variance = variance + coefficients**2 / precision
        gains = np.maximum(with_target, 0) ** 2 / variance - weights**2 / precision
        rests = [terms[:place] + terms[place + 1 :] for place in range(len(terms))]
        clashes = self._clashes(terms)
        gains *= clashes.sum(axis=0) == clashes
        gains *= np.array([self._within_variable_limit(rest) for rest in rests])
        gains[:, terms] = 0
        for move in self._descending(gains.ravel()):
            place, term = divmod(move, gains.shape[1])
            yield [*rests[place], term]

    def _descending(self, gains: Floats) -> list[int]:
        helpful = np.flatnonzero(gains > self._min_gain)
        return helpful[np.argsort(-gains[helpful], kind="stable")].tolist()

    def _first_positive(self, options: Iterator[list[int]]) -> list[int] | None:
        return next((terms for terms in options if (self.weights(terms) > 0).all()), None)

    def _clashes(self, terms: list[int]) -> np.ndarray:
        """These terms × all terms: the same term, or a pair that leaves a column no band without points."""
        every = self._thresholds
        place, other = np.nonzero(every.column[terms][:, None] == every.column)
        term = np.array(terms, int)[place]
        gap = (every.cut[other] - every.cut[term]) * np.where(every.above[term], -1, 1)
        clashes = np.zeros((len(terms), len(every)), bool)
        clashes[place, other] = (term == other) | ((every.above[term] != every.above[other]) & (gap <= 0))
        return clashes

    def _within_variable_limit(self, terms: list[int]) -> np.ndarray:
        variables = self._thresholds.variable
        if self._max_variables is None or len(set(variables[terms])) < self._max_variables:
            return np.ones(len(variables), bool)
        return np.isin(variables, variables[terms])
