"""A cohort as a learner sees it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.features.asof import AsOf
from ml.features.engine import Feature, Matrix, compute_features
from ml.models.fingerprints import fingerprints
from ml.outcomes.outcome import Outcome
from ml.records import Records


@dataclass(frozen=True)
class Examples:
    outcome: Outcome
    # Row for row with the matrix: the stay's columns, with `moment`, `label` and `fingerprint`.
    stays: pl.DataFrame
    features: Sequence[Feature]
    matrix: Matrix
    # Stays left out, by reason.
    excluded: dict[str, int]

    def __len__(self) -> int:
        return self.stays.height

    @property
    def labels(self) -> np.ndarray:
        return self.stays["label"].to_numpy()

    @property
    def patients(self) -> np.ndarray:
        return self.stays["patient_id"].rank("dense").to_numpy()

    def rows(self, which: np.ndarray) -> Self:
        which = np.flatnonzero(which) if which.dtype == bool else which
        return replace(self, stays=self.stays[which], matrix=self.matrix[which])

    def columns(self, features: Sequence[Feature]) -> Self:
        position = {feature: column for column, feature in enumerate(self.features)}
        return replace(self, features=features, matrix=self.matrix[:, [position[f] for f in features]])


def gather_examples(
    outcome: Outcome, parts: Iterable[Records], choose: Callable[[Sequence[str]], Sequence[Feature]]
) -> Examples:
    """One pass over a dataset. `choose` gives the features to compute, given the variables present."""
    stays, blocks = [], []
    excluded = Counter({reason: 0 for reason, _ in outcome.exclusions()})
    for records in parts:
        cohort = outcome.cohort(records).with_columns(
            fingerprint=pl.Series(fingerprints(records), dtype=pl.String)
        )
        excluded.update(cohort["reason"].drop_nulls())
        included = cohort.filter(pl.col("reason").is_null())
        view = AsOf(records, included)
        features = choose(view.variables)
        stays.append(included)
        blocks.append((features, compute_features(view, features)))
    if not sum(map(len, stays)):
        reasons = "; ".join(f"{reason}: {count}" for reason, count in excluded.items() if count)
        raise InputError(f"No stay qualifies for {outcome.name} ({reasons or 'the dataset is empty'}).")

    everything = sorted({feature for features, _ in blocks for feature in features}, key=lambda f: f.name)
    position = {feature: column for column, feature in enumerate(everything)}
    matrix = np.full((sum(map(len, stays)), len(everything)), np.nan, np.float32)
    start = 0
    for features, block in blocks:
        matrix[start : start + len(block), [position[feature] for feature in features]] = block
        start += len(block)
    examples = Examples(outcome, pl.concat(stays), everything, matrix, dict(excluded))
    # A fixed order makes a run repeatable, however the dataset was stored.
    return examples.rows(examples.stays["stay_id"].arg_sort().to_numpy())
