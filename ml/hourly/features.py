"""Hourly features. Training, `predict` and the bedside all call `compute_hourly`."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
import polars as pl

from ml.features.engine import Feature, Matrix
from ml.hourly.grid import Grid
from ml.hourly.signals import Signal, Signals
from ml.models.requirements import columns_by_variable


def compute_hourly(
    grid: Grid, features: Sequence[Feature], means: Mapping[str, float] | None = None
) -> Matrix:
    """One row per hour, from that hour and the `Feature.hours` before it (None: the stay so far)."""
    signals = Signals(grid, means)
    matrix = np.empty((len(grid.timeline), len(features)), np.float32, order="F")
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, columns in columns_by_variable(features).items():
            # A copy takes its windows with it, so the next variable reuses the same memory.
            signal = copy(signals[name])
            for column in columns:
                matrix[:, column] = _STATISTICS[features[column].statistic](signal, features[column].hours)
    return matrix


def _mean(signal: Signal, hours: int | None) -> np.ndarray:
    return signal.sums[hours] / signal.known[hours]


def _variance(signal: Signal, hours: int | None) -> np.ndarray:
    return np.maximum(signal.squares[hours] / signal.known[hours] - _mean(signal, hours) ** 2, 0)


def _variation(signal: Signal, hours: int | None) -> np.ndarray:
    mean = _mean(signal, hours)
    return np.where(mean != 0, np.sqrt(_variance(signal, hours)) / mean, np.nan)


def _median(signal: Signal, hours: int | None) -> np.ndarray:
    frame = pl.DataFrame({"stay": signal.timeline.stay, "value": signal.values}, nan_to_null=True)
    running = pl.col("value").rolling_median(hours or signal.timeline.longest, min_samples=1).over("stay")
    return frame.select(running).to_series().to_numpy()


def _change(signal: Signal, hours: int) -> np.ndarray:
    return signal.values - signal.timeline.earlier(signal.values, hours)


def _second_change(signal: Signal, hours: int) -> np.ndarray:
    change = _change(signal, hours)
    return change - signal.timeline.earlier(change, hours)


def _convolution(kernel: Callable[[int], np.ndarray]) -> Callable[[Signal, int], np.ndarray]:
    """The kernel's first weight is for the latest hour."""

    def convolve(signal: Signal, hours: int) -> np.ndarray:
        lagged = (signal.timeline.earlier(signal.values, lag) for lag in range(hours))
        return sum(map(np.multiply, kernel(hours), lagged), np.zeros(len(signal.timeline)))

    return convolve


_STATISTICS: dict[str, Callable[[Signal, Any], np.ndarray]] = {
    "last": lambda signal, _: signal.values,
    "mean": _mean,
    "median": _median,
    "min": lambda signal, hours: signal.minima[hours],
    "max": lambda signal, hours: signal.maxima[hours],
    "total": lambda signal, hours: signal.sums[hours],
    "variance": _variance,
    "variation": _variation,
    "change": _change,
    "second_change": _second_change,
    "above_mean": lambda signal, hours: signal.values - _mean(signal, hours),
    "above_min": lambda signal, hours: signal.values - signal.minima[hours],
    "hours_past": lambda signal, hours: np.maximum(signal.values - hours, 0),
    "smoothed": _convolution(lambda hours: 0.5 ** np.arange(1, hours + 1)),
    "ramp": _convolution(lambda hours: np.linspace(1, -1, hours)),
    # How the variable was measured, rather than what it was. Capped, neither tells how long the stay is.
    "since": lambda signal, hours: np.minimum(signal.since, hours),
    "count": lambda signal, hours: signal.measurements[hours],
    "rate": lambda signal, hours: (
        signal.measurements[hours] / np.minimum(signal.timeline.hour, hours or np.inf)
    ),
}
