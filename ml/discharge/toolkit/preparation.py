"""Steps that change the columns. Each keeps gaps as gaps."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from ml.arrays import Floats


class Binned(TransformerMixin, BaseEstimator):
    """Each value as the number of its quantile bin or, to `smooth` it, as that bin's mean."""

    def __init__(self, bins: int, smooth: bool = False) -> None:
        self.bins = bins
        self.smooth = smooth

    def fit(self, matrix: Floats, labels: object = None) -> Self:
        self.columns_ = [self._learn(column[~np.isnan(column)]) for column in matrix.T]
        return self

    def transform(self, matrix: Floats) -> Floats:
        binned = [
            levels[np.searchsorted(tops, column)]
            for (tops, levels), column in zip(self.columns_, matrix.T, strict=True)
        ]
        return np.where(np.isnan(matrix), np.nan, np.column_stack(binned))

    def _learn(self, values: Floats) -> tuple[Floats, Floats]:
        """The highest value of each bin but the last, and what each bin becomes."""
        distinct = np.unique(values)
        if len(distinct) < 2:
            return np.empty(0), np.zeros(1)
        quantiles = np.quantile(values, np.arange(1, self.bins) / self.bins, method="inverted_cdf")
        # A mostly full scale, such as a GCS of 15, must still be told from the rest.
        tops = np.unique(np.minimum(quantiles, distinct[-2]))
        number = np.searchsorted(tops, values)
        means = np.bincount(number, values) / np.bincount(number)
        return tops, means if self.smooth else np.arange(len(means), dtype=float)


class Decorrelated(TransformerMixin, BaseEstimator):
    """Drops each column whose correlation with an earlier one that is kept exceeds the threshold."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def fit(self, matrix: Floats, labels: object = None) -> Self:
        # Two rarely measured tests can agree perfectly on the few stays that have both.
        alike = pd.DataFrame(matrix).corr(min_periods=20).abs().to_numpy() > self.threshold
        self.kept_: list[int] = []
        for column, others in enumerate(alike):
            if not others[self.kept_].any():
                self.kept_.append(column)
        return self

    def transform(self, matrix: Floats) -> Floats:
        return matrix[:, self.kept_]
