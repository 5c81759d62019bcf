"""The least a model must be told before its answer means anything."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.clinical.catalogue import STAY_FACTS, variable
from ml.features.engine import Feature, Matrix

_YOUNGEST_ADULT = 15
_MIN_MEASURED = 4
_ROUTINE_SHARE = 0.8


@dataclass(frozen=True)
class Requirements:
    """An age within the model's experience, and some of what its training stays routinely had measured."""

    youngest: float | None
    routine: Sequence[str]
    at_least: int

    @classmethod
    def learn(cls, features: Sequence[Feature], matrix: Matrix) -> "Requirements":
        present = measured(features, matrix)
        routine = [
            name for name, has in present.items() if not variable(name).holds and has.mean() >= _ROUTINE_SHARE
        ]
        has_ages = "age" in present and present["age"].mean() >= _ROUTINE_SHARE
        youngest = min(float(np.nanmin(_ages(features, matrix))), _YOUNGEST_ADULT) if has_ages else None
        return cls(youngest, routine, min(_MIN_MEASURED, (len(routine) + 1) // 2))

    def unmet(self, features: Sequence[Feature], matrix: Matrix) -> list[str | None]:
        """For each row, why it cannot be scored, or None if it can."""
        present = measured(features, matrix)
        reasons: list[str | None] = [None] * len(matrix)
        counts = sum((present[name] for name in self.routine), np.zeros(len(matrix)))
        anything = sum(
            (has for name, has in present.items() if name not in STAY_FACTS), np.zeros(len(matrix))
        )
        for row in np.flatnonzero((counts < self.at_least) | (anything == 0)):
            absent = ", ".join(variable(name).label for name in self.routine if not present[name][row])
            reasons[row] = "Too little was measured." + (f" Missing: {absent}." if absent else "")
        if self.youngest is not None:
            ages = _ages(features, matrix)
            for row in np.flatnonzero(np.isnan(ages)):
                reasons[row] = "Age is not recorded."
            for row in np.flatnonzero(ages < self.youngest):
                reasons[row] = f"This model is not for patients under {self.youngest:g}."
        return reasons


def measured(features: Sequence[Feature], matrix: Matrix) -> dict[str, np.ndarray]:
    """For each variable, the rows in which any of its features has a value."""
    has_value = ~np.isnan(matrix)
    return {
        name: np.any(has_value[:, columns], axis=1) for name, columns in columns_by_variable(features).items()
    }


def columns_by_variable(features: Sequence[Feature]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, feature in enumerate(features):
        columns.setdefault(feature.variable, []).append(column)
    return columns


def _ages(features: Sequence[Feature], matrix: Matrix) -> np.ndarray:
    return matrix[:, features.index(Feature("age"))]
