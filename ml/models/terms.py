"""What a blend reads: each feature as one or two scores, with a stated score for "not measured"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.features.engine import Matrix


@dataclass(frozen=True)
class Term:
    """A feature's value as a score, on straight lines between knots and level beyond them."""

    column: int
    knots: Sequence[float]
    scores: Sequence[float]
    unmeasured: float
    # Whether a higher score may never lower the risk.
    monotone: bool
    # A column and a factor that give the value when the term's own column is empty.
    stand_in: tuple[int, float] | None = None

    def score(self, matrix: Matrix) -> Floats:
        values = matrix[:, self.column]
        if self.stand_in:
            column, factor = self.stand_in
            values = np.where(np.isnan(values), matrix[:, column] * factor, values)
        return np.interp(values, self.knots, self.scores)


def term_scores(terms: Sequence[Term], matrix: Matrix) -> Matrix:
    """One column per term, with nothing missing: no learner can tell what was measured from what was not."""
    scores = np.empty((len(matrix), len(terms)), np.float32)
    for position, term in enumerate(terms):
        scores[:, position] = term.score(matrix)
    return np.where(np.isnan(scores), np.array([term.unmeasured for term in terms], np.float32), scores)
