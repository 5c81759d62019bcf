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

# Sees each part of a dataset, and its stays as they stood at the moment of prediction.
Watcher = Callable[[Records, AsOf], None]


@dataclass(frozen=True)
class Examples:
    outcome: Outcome
    # Row for row with the matrix: the stay's columns, with `moment`, `label` and `fingerprint`.
    stays: pl.DataFrame
    features: Sequence[Feature]
    matrix: Matrix
    # Stays left out, by reason.
    excluded: dict[str, int]
    notes: Sequence[str] = ()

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

    def without_empty_columns(self) -> Self:
        filled = np.flatnonzero(~np.isnan(self.matrix).all(axis=0))
        return self.columns([self.features[column] for column in filled.tolist()])


def gather_examples(
    outcome: Outcome,
    parts: Iterable[Records],
    choose: Callable[[Sequence[str]], Sequence[Feature]],
    watchers: Sequence[Watcher] = (),
) -> Examples:
    """One pass over a dataset. `choose` gives the features to compute, given the variables present."""
    candidates, blocks = [], []
    for records in parts:
        stays = outcome.candidates(records)
        candidates.append(stays.with_columns(fingerprint=pl.Series(fingerprints(records), dtype=pl.String)))
        # Who is eligible can depend on the whole dataset, so that is settled afterwards.
        view = outcome.view(records, stays.filter("reached"))
        features = choose(view.variables)
        blocks.append((features, compute_features(view, features)))
        for watch in watchers:
            watch(records, view)
    if not sum(map(len, candidates)):
        raise InputError(f"No stay qualifies for {outcome.name} (the dataset is empty).")

    cohort = outcome.judge(pl.concat(candidates))
    counts = Counter(cohort["reason"])
    excluded = {reason: counts[reason] for reason, _ in outcome.exclusions()}
    if not counts[None]:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in excluded.items() if count)
        raise InputError(f"No stay qualifies for {outcome.name} ({reasons}).")

    reached = cohort.filter("reached")
    examples = Examples(outcome, reached, *_stacked(blocks), excluded, outcome.notes(cohort))
    # A fixed order makes a run repeatable, however the dataset was stored.
    included = reached.with_row_index("row").filter(pl.col("reason").is_null()).sort("stay_id")
    return examples.rows(included["row"].to_numpy())


def in_order_of(examples: Examples, blocks: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """What a watcher kept by `stay_id`, row for row with the examples."""
    return examples.stays.select("stay_id").join(pl.concat(blocks), on="stay_id", maintain_order="left")


def _stacked(blocks: Sequence[tuple[Sequence[Feature], Matrix]]) -> tuple[list[Feature], Matrix]:
    everything = sorted({feature for features, _ in blocks for feature in features}, key=lambda f: f.name)
    position = {feature: column for column, feature in enumerate(everything)}
    matrix = np.full((sum(len(block) for _, block in blocks), len(everything)), np.nan, np.float32)
    start = 0
    for features, block in blocks:
        matrix[start : start + len(block), [position[feature] for feature in features]] = block
        start += len(block)
    return everything, matrix
