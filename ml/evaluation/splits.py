"""Splits that keep each patient on one side and spread the events evenly."""

import numpy as np
import polars as pl

from ml.errors import InputError

TEST_SHARE = 0.3
# Sources without real dates put every admission on one day, or on a few.
_FEWEST_DATES = 30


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


def latest_patients(stays: pl.DataFrame) -> np.ndarray:
    """Which stays are of the patients first admitted most recently."""
    first = stays.select(pl.col("admitted_at").min().over("patient_id").dt.epoch("d")).to_series().to_numpy()
    if len(np.unique(first)) < _FEWEST_DATES:
        raise InputError("This dataset has too few admission dates to split by time; split by patient.")
    return first > np.quantile(first, 1 - TEST_SHARE)


def whole_hospitals(stays: pl.DataFrame, seed: int) -> np.ndarray:
    """Which stays are of patients seen at some hospitals, drawn at random to come nearest the usual share."""
    sizes = stays["hospital"].fill_null("").value_counts().sort("hospital")
    if sizes.height < 2:
        raise InputError("This dataset has only one hospital; split by patient or by time.")
    sizes = sizes[np.random.default_rng(seed).permutation(sizes.height)]
    shares = sizes["count"].cum_sum().to_numpy()[:-1] / stays.height
    chosen = sizes["hospital"][: np.abs(shares - TEST_SHARE).argmin() + 1].to_list()
    is_there = pl.col("hospital").fill_null("").is_in(chosen)
    return stays.select(is_there.any().over("patient_id")).to_series().to_numpy()
