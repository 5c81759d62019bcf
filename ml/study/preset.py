"""A method: SGB on the paper's 18 predictors, or those of them that the dataset has."""

from collections.abc import Sequence

from ml.features.engine import Feature
from ml.outcomes.outcome import Outcome
from ml.study.predictors import preset
from ml.study.tuned_sgb import fit

__all__ = ["features", "fit"]


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return preset(outcome.hours)
