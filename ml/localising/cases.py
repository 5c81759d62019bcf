"""One shape for every outcome: labelled moments, whose stay each is, and any model's risks for them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Integers
from ml.hourly.cohort import before_onset, gather_hours, labels_of
from ml.hourly.warner import Warner
from ml.models.examples import Examples, gather_examples
from ml.models.model import RiskModel
from ml.records import Records


@dataclass(frozen=True)
class Cases:
    """A case is a stay, or for an hourly outcome one hour of a stay."""

    cohort: Examples
    # For each case: its stay, as a row of the cohort, and its label.
    stay: Integers
    labels: np.ndarray
    # NaN where the bedside would show no risk.
    risks: Callable[[RiskModel], Floats]


def gather_cases(models: Sequence[RiskModel], parts: Iterable[Records]) -> Cases:
    """The first model's cohort, ready to be scored by any of these models."""
    outcome = models[0].target
    if outcome.is_hourly:
        cohort, grid = gather_hours(outcome, parts)
        grid = before_onset(grid)
        labels = labels_of(grid).astype(np.int8)
        return Cases(cohort, grid.timeline.stay, labels, lambda m: Warner(m).risks(grid, at_bedside=True))
    features = list({feature for model in models for feature in model.features})
    cohort = gather_examples(outcome, parts, lambda _: features)
    return Cases(
        cohort, np.arange(len(cohort)), cohort.labels, lambda m: m.risks(cohort.columns(m.features).matrix)
    )
