"""A method: SGB on all the study's predictors, as they are known at the moment of prediction."""

from collections.abc import Sequence

from ml.features.engine import Feature
from ml.outcomes.outcome import Outcome
from ml.study.predictors import all_predictors
from ml.study.tuned_sgb import fit

__all__ = ["features", "fit"]


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return all_predictors(outcome.hours)
