from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ml.features.engine import Feature
from ml.models.examples import Examples
from ml.models.scorer import Scorer
from ml.outcomes.outcome import Outcome


@dataclass(frozen=True)
class Settings:
    method: str = "best"
    seed: int = 0
    # For score tables: the number of thresholds, and the most variables they may come from.
    terms: int | None = None
    max_variables: int | None = None
    # The only variables the model may read; None allows all.
    variables: Sequence[str] | None = None
    # For the readmission outcomes: whether ICU stays under 24 h are in the cohort.
    short_stays: bool = False


@dataclass(frozen=True)
class Fit:
    # The features the scorer reads, in its order: some or all of those it was offered.
    features: Sequence[Feature]
    scorer: Scorer
    # Plain JSON for the model card.
    details: dict[str, Any] = field(default_factory=dict)


class Method(Protocol):
    """A module with these two functions is a method."""

    def features(self, outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
        """What to compute, given the measured variables that a dataset has."""

    def fit(self, examples: Examples, settings: Settings) -> Fit:
        """Every step, calibration included, learns from these examples alone."""
