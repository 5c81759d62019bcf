"""One hidden layer of rectified units. It errs differently from trees, so the two do better together."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from ml.arrays import Floats
from ml.features.engine import Matrix

_FURTHEST_DEVIATIONS = 3


def standardised(matrix: Matrix, centres: Floats, scales: Floats) -> Matrix:
    """Long tails are drawn in, and what was not measured stands at the centre."""
    inputs = (np.arcsinh(matrix) - centres.astype(np.float32)) * scales.astype(np.float32)
    inputs[np.isnan(inputs)] = 0
    return inputs.clip(-_FURTHEST_DEVIATIONS, _FURTHEST_DEVIATIONS, out=inputs)


@dataclass(frozen=True)
class Network:
    kind: ClassVar[str] = "network"

    centres: Floats
    scales: Floats
    # From each feature to each unit, and from each unit to the log-odds.
    inward: Floats
    biases: Floats
    outward: Floats
    intercept: Floats

    def log_odds(self, matrix: Matrix) -> Floats:
        pushes = standardised(matrix, self.centres, self.scales) @ self.inward
        return np.maximum(pushes + self.biases, 0) @ self.outward + self.intercept

    def contributions(self, matrix: Matrix) -> Floats:
        """DeepLIFT's rescale rule: a unit's move from rest is shared out as the features pushed it."""
        inputs, at_rest = standardised(matrix, self.centres, self.scales), np.maximum(self.biases, 0)
        pushes = inputs @ self.inward
        moves = np.maximum(pushes + self.biases, 0) - at_rest
        per_push = np.divide(moves, pushes, out=np.zeros_like(moves), where=pushes != 0)
        start = np.full(len(matrix), at_rest @ self.outward + self.intercept)
        return np.column_stack([inputs * ((per_push * self.outward) @ self.inward.T), start])

    def to_data(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(**{name: np.array(values, np.float64) for name, values in data.items()})
