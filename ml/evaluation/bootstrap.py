"""Resampling patients, every resample at once. A resample is a count of how often each stay was drawn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.evaluation.metrics import FEWEST_TO_ESTIMATE, rarer_count
from ml.evaluation.wording import METRICS

RESAMPLES = 1000
ACCURACY_THRESHOLD = 0.5
_AT_ONCE = 100

# A metric on the stays as they are, then on each resample.
Draws = np.ndarray


@dataclass(frozen=True)
class Bootstrap:
    """Everything judged by one Bootstrap sees the same resamples, so differences are paired."""

    labels: np.ndarray
    # One row per resample, after a first row of ones; one column per stay.
    counts: np.ndarray

    @classmethod
    def of_patients(cls, labels: np.ndarray, patients: np.ndarray, seed: int) -> Self:
        """Each resample draws as many patients as there are, each with all their stays."""
        names, patient = np.unique(patients, return_inverse=True)
        random, size = np.random.default_rng(seed), len(names)
        counts = np.ones((RESAMPLES + 1, len(labels)), np.uint8)
        for resample in counts[1:]:
            resample[:] = np.bincount(random.integers(size, size=size), minlength=size)[patient]
        return cls(labels, counts)

    def only(self, stays: np.ndarray) -> Self:
        return type(self)(self.labels[stays], self.counts[:, stays])

    def draws(self, risks: np.ndarray, ranking: np.ndarray | None = None) -> dict[str, Draws]:
        """`ranking` orders the stays for AUROC and AUPRC, if something other than the risks does."""
        if not len(risks):
            return dict.fromkeys(METRICS, np.full(len(self.counts), np.nan))
        ranking = risks if ranking is None else ranking
        order = np.argsort(-ranking)
        tie_ends = np.flatnonzero(np.diff(ranking[order], append=-np.inf))
        labels, risks = self.labels[order], risks[order]
        per_stay = np.column_stack([(risks >= ACCURACY_THRESHOLD) == labels, (risks - labels) ** 2])
        blocks = [
            _metrics(self.counts[start : start + _AT_ONCE].take(order, axis=1), labels, tie_ends, per_stay)
            for start in range(0, len(self.counts), _AT_ONCE)
        ]
        return dict(zip(METRICS, np.hstack(blocks), strict=True))

    def estimate(self, draws: Draws) -> dict[str, float | None]:
        """The value with its 95% interval and quartiles, which are None when the stays are too few."""
        names = ("low", "q1", "median", "q3", "high")
        spread = dict.fromkeys(names)
        if rarer_count(self.labels) >= FEWEST_TO_ESTIMATE:
            spread = dict(zip(names, np.nanpercentile(draws[1:], [2.5, 25, 50, 75, 97.5]), strict=True))
        return {"value": draws[0], **spread}

    def estimates(self, draws: dict[str, Draws]) -> dict[str, dict[str, float | None]]:
        return {metric: self.estimate(values) for metric, values in draws.items()}


def _metrics(
    counts: np.ndarray, labels: np.ndarray, tie_ends: np.ndarray, per_stay: np.ndarray
) -> np.ndarray:
    flagged = counts.cumsum(axis=1, dtype=np.int32)[:, tie_ends]
    caught = (counts * labels.astype(np.uint8)).cumsum(axis=1, dtype=np.int32)[:, tie_ends].astype(float)
    newly_caught, false_alarms = np.diff(caught, prepend=0), flagged - caught
    events, others = caught[:, -1], false_alarms[:, -1]
    area = np.einsum("ij,ij->i", np.diff(false_alarms, prepend=0), caught - newly_caught / 2)
    precision = np.einsum("ij,ij->i", newly_caught, caught / np.maximum(flagged, 1))
    with np.errstate(invalid="ignore"):
        auprc = np.where(others > 0, precision / events, np.nan)
        return np.vstack([area / (events * others), auprc, (counts @ per_stay).T / flagged[:, -1]])
