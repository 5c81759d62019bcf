"""Splits that keep each patient on one side and spread the events evenly."""

import numpy as np

TEST_SHARE = 0.3


def _spread(labels: np.ndarray, patients: np.ndarray, seed: int) -> np.ndarray:
    """For each row, its patient's place from 0 to 1 in a random order among those with the same outcome."""
    _, patient = np.unique(patients, return_inverse=True)
    had_event = np.bincount(patient, labels) > 0
    random, place = np.random.default_rng(seed), np.empty(len(had_event))
    for stratum in (had_event, ~had_event):
        place[stratum] = (random.permutation(stratum.sum()) + 0.5) / max(stratum.sum(), 1)
    return place[patient]


def holdout(labels: np.ndarray, patients: np.ndarray, seed: int, share: float = TEST_SHARE) -> np.ndarray:
    """Which rows are held out."""
    return _spread(labels, patients, seed) < share


def folds(labels: np.ndarray, patients: np.ndarray, seed: int, count: int = 5) -> list[np.ndarray]:
    """For each fold, which rows are held out."""
    fold = (_spread(labels, patients, seed) * count).astype(int)
    return [fold == number for number in range(count)]


def usable_folds(
    labels: np.ndarray, patients: np.ndarray, seed: int, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Row numbers to fit on and to judge on, leaving out folds that would have only one outcome to fit."""
    return [
        (np.flatnonzero(~held), np.flatnonzero(held))
        for held in folds(labels, patients, seed, count)
        if held.any() and len(np.unique(labels[~held])) == 2
    ]
