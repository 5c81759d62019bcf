from collections.abc import Sequence
from typing import Self

import numpy as np
import xgboost
from sklearn.base import BaseEstimator

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.features.engine import Feature, Matrix
from ml.learners.boosting import boost
from ml.learners.logistic import BoundedLogistic
from ml.learners.shapes import learn_terms
from ml.models.blend import RAMPS, Blend
from ml.models.terms import Term, term_scores
from ml.models.trees import BoostedTrees

# Bends in the tails are held back less than the rest, because few stays speak for them.
_RAMP_PENALTIES = np.array([2, 2, 2, 1, 1])
# Every other variable shares its effect among several features; age must carry its own alone.
_AGE_PENALTY = 0.1
# Offered to each tree, if there are so many.
_FEWEST_TERMS = 3


class BlendLearner(BaseEstimator):
    """Fits curves and trees to the same terms and averages their log-odds."""

    def __init__(
        self,
        features: Sequence[Feature],
        penalty: float = 100,
        trees: int = 400,
        depth: int = 4,
        rate: float = 0.04,
        tree_share: float = 0.45,
        seed: int = 0,
    ) -> None:
        self.features = features
        self.penalty = penalty
        self.trees = trees
        self.depth = depth
        self.rate = rate
        self.tree_share = tree_share
        self.seed = seed

    def fit(self, matrix: Matrix, targets: Floats) -> Self:
        # When nothing varies, one level term leaves both parts with the usual rate.
        terms = learn_terms(self.features, matrix) or [Term(0, [0, 1], [0, 0], 0, monotone=False)]
        scores = term_scores(terms, matrix)
        weights, means, intercept = self._curves(terms, scores, targets)
        share = 1 - self.tree_share
        trees = BoostedTrees(self._booster(terms, scores, targets), self.tree_share, share * intercept)
        self.blend_ = Blend(terms, share * weights, share * means, trees)
        return self

    def decision_function(self, matrix: Matrix) -> Floats:
        return self.blend_.log_odds(matrix)

    def _curves(self, terms: Sequence[Term], scores: Matrix, targets: Floats) -> tuple[Floats, Floats, float]:
        """The weights, each curve's mean, and the mean log-odds."""
        low, high = (
            np.clip(end[:, np.newaxis], *RAMPS.T) for end in (scores.min(axis=0), scores.max(axis=0))
        )
        used = low < high
        # The largest array of all training, so it is made once and worked on in place.
        design = np.empty((len(scores), used.sum()), np.float32, order="F")
        for column, (term, ramp) in zip(design.T, np.argwhere(used), strict=True):
            np.clip(scores[:, term], *RAMPS[ramp], out=column)
        is_age = np.array([self.features[term.column].variable == "age" for term in terms])
        penalty = self.penalty * np.outer(np.where(is_age, _AGE_PENALTY, 1), _RAMP_PENALTIES)
        lowest = np.broadcast_to([[0 if term.monotone else -np.inf] for term in terms], used.shape)
        line = BoundedLogistic(penalty[used], lowest[used]).fit(design, targets, overwrite=True)
        weights = np.zeros(used.shape)
        weights[used] = line.coef_
        heights = np.column_stack([np.clip(scores, *ramp).mean(axis=0, dtype=float) for ramp in RAMPS])
        means = (heights * weights).sum(axis=1)
        return weights, means, line.intercept_ + means.sum()

    def _booster(self, terms: Sequence[Term], scores: Matrix, targets: Floats) -> xgboost.Booster:
        # Where a vital sign is best depends on the patient, so the trees may move the bottom of its U.
        entries = [variable(self.features[term.column].variable) for term in terms]
        is_free = np.array([entry.group == "vitals" and entry.risk == "u" for entry in entries])
        is_monotone = np.array([term.monotone for term in terms]) & ~is_free
        parameters = {
            "objective": "binary:logistic",
            "monotone_constraints": tuple(map(int, is_monotone)),
            "max_depth": self.depth,
            "eta": self.rate,
            "subsample": 0.8,
            "colsample_bytree": max(0.15, min(1, _FEWEST_TERMS / len(terms))),
            "min_child_weight": 0,
            "lambda": 30,
            "max_bin": 64,
            "seed": self.seed,
            "nthread": 1,
        }
        return boost(parameters, xgboost.DMatrix(scores, targets, nthread=1), self.trees)
