"""Summaries of a window: each gives one number per row that has values."""

from collections.abc import Callable

import numpy as np

from ml.arrays import Floats
from ml.features.series import HOUR, Series

# Readings minutes apart say nothing about a trend.
_MIN_TIME_VARIANCE = 0.25


def _sum(series: Series, values: Floats) -> Floats:
    return np.add.reduceat(values, series.starts)


def _centred(series: Series, values: Floats) -> Floats:
    return values - np.repeat(_sum(series, values) / series.counts, series.counts)


def _ratio(numerator: Floats, denominator: np.ndarray, where: np.ndarray) -> Floats:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=where)


def _minimum(series: Series) -> Floats:
    return np.minimum.reduceat(series.value, series.starts)


def _maximum(series: Series) -> Floats:
    return np.maximum.reduceat(series.value, series.starts)


def _first(series: Series) -> Floats:
    return series.value[series.starts]


def _last(series: Series) -> Floats:
    return series.value[series.starts + series.counts - 1]


def _variance(series: Series) -> Floats:
    return _ratio(_sum(series, _centred(series, series.value) ** 2), series.counts - 1, series.counts > 1)


def _slope(series: Series) -> Floats:
    hours = _centred(series, series.seconds / HOUR)
    spread = _sum(series, hours**2)
    covariance = _sum(series, hours * _centred(series, series.value))
    return _ratio(covariance, spread, spread > _MIN_TIME_VARIANCE * series.counts)


def _median(series: Series) -> Floats:
    starts, counts = series.starts, series.counts
    # The middle of one or two values does not depend on their order, and most charted hours hold no more.
    medians = (_first(series) + _last(series)) / 2
    # Runs of like length are padded into a table, whose rows NumPy sorts many times faster than by two keys.
    crowded = np.flatnonzero(counts > 2)
    sizes = np.frexp(counts[crowded])[1]
    for size in np.flatnonzero(np.bincount(sizes)):
        runs = crowded[sizes == size]
        count, row = counts[runs], np.arange(len(runs))
        place = np.arange(count.max())
        table = series.value.take(starts[runs, np.newaxis] + place, mode="clip")
        table[place >= count[:, np.newaxis]] = np.nan
        table.sort(axis=1)
        medians[runs] = (table[row, (count - 1) // 2] + table[row, count // 2]) / 2
    return medians


def _hours_off(series: Series) -> Floats:
    """Since a state was last above zero: 0 while it still is, and NaN if it never was."""
    ended = np.append(series.seconds[1:], 0)
    ended[series.starts + series.counts - 1] = 0
    return np.fmin.reduceat(np.where(series.value > 0, -ended, np.nan), series.starts) / HOUR


def hourly_medians(series: Series) -> Series:
    """One value at the end of each hour that has any, counting back from the moment."""
    ends = Series(series.row, -(-series.seconds // HOUR) * HOUR, series.value)
    hours = Series(ends.key, ends.seconds, ends.value)
    return ends[hours.starts].with_values(_median(hours))


STATISTICS: dict[str, Callable[[Series], Floats]] = {
    "mean": lambda series: _sum(series, series.value) / series.counts,
    "median": _median,
    "min": _minimum,
    "max": _maximum,
    "range": lambda series: _maximum(series) - _minimum(series),
    "variance": _variance,
    "first": _first,
    "last": _last,
    "change": lambda series: np.where(series.counts > 1, _last(series) - _first(series), np.nan),
    "slope": _slope,
    "hours_off": _hours_off,
    "total": lambda series: _sum(series, series.value),
}
