"""A finished table: bands for each feature, and the line from total points to log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ml.arrays import Floats, Integers
from ml.clinical.bands import Bands
from ml.features.engine import Matrix
from ml.tables.logistic import risk_line, sigmoid


@dataclass(frozen=True)
class TableScorer:
    kind: ClassVar[str] = "score-table"

    # One for each column of the matrix.
    bands: Sequence[Bands]
    slope: float = 0
    intercept: float = 0

    @classmethod
    def calibrated(
        cls, bands: Sequence[Bands], matrix: Matrix, labels: np.ndarray, shrinkage: float = 1
    ) -> Self:
        return cls(bands, *risk_line(cls(bands).totals(matrix), labels, shrinkage))

    @property
    def terms(self) -> int:
        return sum(len(bands.edges) for bands in self.bands)

    @property
    def maximum(self) -> int:
        return sum(bands.maximum for bands in self.bands)

    def points(self, matrix: Matrix) -> Integers:
        points = np.empty(matrix.shape, np.int64)
        for column, bands in enumerate(self.bands):
            points[:, column] = bands.score(matrix[:, column])
        return points

    def totals(self, matrix: Matrix) -> Integers:
        return self.points(matrix).sum(axis=1)

    def risk_by_total(self) -> Floats:
        return sigmoid(self.slope * np.arange(self.maximum + 1.0) + self.intercept)

    def log_odds(self, matrix: Matrix) -> Floats:
        return self.slope * self.totals(matrix).astype(np.float64) + self.intercept

    def contributions(self, matrix: Matrix) -> Floats:
        return np.column_stack([self.slope * self.points(matrix), np.full(len(matrix), self.intercept)])

    def to_data(self) -> dict[str, Any]:
        bands = [bands.to_json() for bands in self.bands]
        return {"bands": bands, "slope": self.slope, "intercept": self.intercept}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls([Bands.from_json(bands) for bands in data["bands"]], data["slope"], data["intercept"])
