"""Calibrating a learner on what it says of patients whom it has not seen."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ml.arrays import Floats
from ml.evaluation.splits import usable_folds
from ml.learners.logistic import BoundedLogistic
from ml.models.examples import Examples
from ml.models.scorer import Scorer
from ml.working import in_parallel

Learned = TypeVar("Learned", bound=Scorer)

_FOLDS = 5
# The calibration slope is drawn towards 1 with a spread of a half, which matters only for a few events.
_SLOPE_PENALTY, _LOWEST_SLOPE = 4, 0.1


def learn_with_unseen(
    learn: Callable[[Examples], Learned], examples: Examples, seed: int
) -> tuple[Learned, Floats]:
    """What is learned from everyone, and each stay's log-odds as learned without its patient."""
    everyone = np.arange(len(examples))
    folds = usable_folds(examples.labels, examples.patients, seed, _FOLDS)

    def learn_from(rows: np.ndarray) -> Learned:
        return learn(examples if rows is everyone else examples.rows(rows))

    learned, *without = in_parallel(learn_from, [everyone, *(fitted for fitted, _ in folds)])
    unseen = np.full(len(examples), np.nan)
    for scorer, (_, judged) in zip(without, folds, strict=True):
        unseen[judged] = scorer.log_odds(examples.matrix[judged])
    # A fold that holds every event cannot be judged from the others.
    if (rest := np.isnan(unseen)).any():
        unseen[rest] = learned.log_odds(examples.matrix[rest])
    return learned, unseen


def calibration(log_odds: Floats, labels: np.ndarray) -> tuple[float, float]:
    """The slope and the intercept."""
    line = BoundedLogistic(_SLOPE_PENALTY, _LOWEST_SLOPE - 1)
    line.fit(log_odds[:, np.newaxis], labels, offset=log_odds)
    return 1 + float(line.coef_[0]), line.intercept_
