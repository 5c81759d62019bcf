"""Smooth curves plus shallow trees, added in log-odds so that SHAP values stay exact."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ml.arrays import Floats
from ml.features.engine import Matrix
from ml.models.terms import Term, term_scores
from ml.models.trees import BoostedTrees

# A curve is a weighted sum of its score clipped to each of these ranges. The first is the straight line.
RAMPS = np.array([(-np.inf, np.inf), (0, np.inf), (-np.inf, 0), (1, np.inf), (-np.inf, -1)], np.float32)


@dataclass(frozen=True)
class Blend:
    kind: ClassVar[str] = "blend"

    terms: Sequence[Term]
    # Terms × ramps, in calibrated log-odds.
    weights: Floats
    # Each curve's mean over the training stays, which its contribution is measured from.
    means: Floats
    # They read the first terms; any later ones have only a curve. Their intercept is the whole blend's.
    trees: BoostedTrees

    def log_odds(self, matrix: Matrix) -> Floats:
        scores = term_scores(self.terms, matrix)
        return self.trees.log_odds(scores[:, : self.trees.booster.num_features()]) + self._curves(scores).sum(
            axis=1
        )

    def contributions(self, matrix: Matrix) -> Floats:
        scores = term_scores(self.terms, matrix)
        read = self.trees.booster.num_features()
        from_trees = self.trees.contributions(scores[:, :read])
        by_term = np.column_stack([self._curves(scores), from_trees[:, -1]])
        by_term[:, :read] += from_trees[:, :-1]
        by_feature = np.zeros((matrix.shape[1] + 1, len(matrix)))
        np.add.at(by_feature, [*(term.column for term in self.terms), -1], by_term.T)
        return by_feature.T

    def calibrated(self, slope: float, intercept: float) -> Self:
        trees = self.trees.calibrated(slope, intercept)
        return replace(self, weights=slope * self.weights, means=slope * self.means, trees=trees)

    def _curves(self, scores: Matrix) -> Floats:
        heights = (
            np.clip(scores, low, high) * weights
            for (low, high), weights in zip(RAMPS, self.weights.T, strict=True)
        )
        return sum(heights, -self.means)

    def to_data(self) -> dict[str, Any]:
        return {
            "terms": [asdict(term) for term in self.terms],
            "weights": self.weights.tolist(),
            "means": self.means.tolist(),
            "trees": self.trees.to_data(),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        terms = [Term(**term) for term in data["terms"]]
        return cls(
            terms, np.array(data["weights"]), np.array(data["means"]), BoostedTrees.from_data(data["trees"])
        )
