"""One shape for every outcome: labelled moments, whose stay each is, and any model's risks for them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ml.arrays import Floats, Integers
from ml.evaluation.metrics import summary
from ml.hourly.cohort import before_onset, gather_hours, labels_of
from ml.hourly.comparators import hour_ends
from ml.hourly.training import judge
from ml.hourly.warner import Warner
from ml.models.examples import Examples, gather_examples
from ml.models.model import RiskModel
from ml.records import Records


@dataclass(frozen=True)
class Cases:
    """A case is a stay, or for an hourly outcome one hour of a stay."""

    cohort: Examples
    # For each case: its `stay_id` and any `hour`; its stay, as a row of the cohort; and its label.
    keys: pl.DataFrame
    stay: Integers
    labels: np.ndarray
    # NaN where the bedside would show no risk.
    risks: Callable[[RiskModel], Floats]
    # The figures of a model's card, worked out in the same way on some of the cohort's stays.
    performance: Callable[[RiskModel, np.ndarray], dict[str, Any]]


def gather_cases(models: Sequence[RiskModel], parts: Iterable[Records]) -> Cases:
    """The cohort that these models of one outcome have in common, ready to be scored by any of them."""
    outcome = min(models, key=lambda model: model.card.get("settings", {}).get("short_stays", False)).target
    if outcome.is_hourly:
        cohort, whole = gather_hours(outcome, parts)
        grid = before_onset(whole)
        return Cases(
            cohort,
            hour_ends(grid.stays).select("stay_id", "hour"),
            grid.timeline.stay,
            labels_of(grid).astype(np.int8),
            lambda model: Warner(model).risks(grid, at_bedside=True),
            lambda model, stays: judge(model, whole.only(stays)),
        )
    features = list({feature for model in models for feature in model.features})
    cohort = gather_examples(outcome, parts, lambda _: features)

    def risks(model: RiskModel) -> Floats:
        return model.risks(cohort.columns(model.features).matrix)

    def performance(model: RiskModel, stays: np.ndarray) -> dict[str, Any]:
        return summary(cohort.labels[stays], risks(model)[stays])

    keys = cohort.stays.select("stay_id")
    return Cases(cohort, keys, np.arange(len(cohort)), cohort.labels, risks, performance)
