from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ml.clinical.catalogue import SITE_PREFIX
from ml.features.engine import Feature
from ml.models.examples import Examples
from ml.models.scorer import Scorer
from ml.outcomes.outcome import Outcome

SPLITS = {"patient": "Patients at random", "time": "The latest patients", "hospital": "Whole hospitals"}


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
    # The site's own columns that someone has confirmed are known at the moment of prediction.
    confirmed: Sequence[str] = ()
    # Who is held out: one of SPLITS.
    split: str = "patient"

    def allows(self, name: str) -> bool:
        if self.variables is not None:
            return name in self.variables
        return name in self.confirmed or not name.startswith(SITE_PREFIX)


@dataclass(frozen=True)
class ForOtherHospitals(Settings):
    """For a model that will meet other habits of ordering tests, where absence says nothing of health."""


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
