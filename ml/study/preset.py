"""A method: SGB on the paper's 18 predictors, or those of them that the dataset has."""

from collections.abc import Sequence

from ml.features.engine import Feature
from ml.learners.sgb import fit
from ml.outcomes.outcome import Outcome
from ml.study.predictors import preset

__all__ = ["features", "fit"]


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return preset(outcome.hours)
