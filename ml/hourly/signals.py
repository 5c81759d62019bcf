"""A variable, or a summary of several, hour by hour."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial

import numpy as np

from ml.arrays import Integers
from ml.clinical.catalogue import STAY_FACTS, variable
from ml.clinical.scores.registry import SCORES
from ml.features.engine import Feature
from ml.hourly.grid import FACTS, Column, Grid
from ml.hourly.timeline import Mask, Timeline, Windows

VITALS = ("heart_rate", "spo2", "temperature", "systolic_bp", "mean_bp", "diastolic_bp", "respiratory_rate")
BEDSIDE = ("fio2", "etco2", "glucose", "gcs")
GASES = ("ph", "paco2", "pao2", "sao2", "base_excess", "lactate")
BLOODS = (
    *("wbc", "platelets", "hemoglobin", "hematocrit", "ptt", "inr", "fibrinogen", "crp"),
    *("creatinine", "bun", "sodium", "potassium", "chloride", "bicarbonate"),
    *("calcium", "magnesium", "phosphate", "bilirubin", "direct_bilirubin", "ast", "alp", "troponin_i"),
)
# Cultures and antibiotics are absent on purpose: they define the label.
MEASURED = (*VITALS, *BEDSIDE, *GASES, *BLOODS)

_ROOM_AIR = 0.215
_IMPUTED_AFTER_HOURS = 3


class Signal:
    def __init__(self, timeline: Timeline, raw: Column, lasts: float = 0, otherwise: float = np.nan) -> None:
        """A value `lasts` so many hours beyond its own; after that the signal is `otherwise`."""
        self.timeline, self.raw, self._lasts, self._otherwise = timeline, raw, lasts, otherwise

    @cached_property
    def is_measured(self) -> Mask:
        return ~np.isnan(self.raw)

    @cached_property
    def since(self) -> Column:
        return self.timeline.hours_from(self._latest)

    @cached_property
    def values(self) -> Column:
        if not self._lasts:
            return self.raw
        carried = self.raw.take(self._latest)
        carried[self.since > self._lasts] = self._otherwise
        return carried

    @cached_property
    def measurements(self) -> Windows:
        return Windows(self.timeline, np.add, self.is_measured.astype(np.float32))

    @cached_property
    def known(self) -> Windows:
        return Windows(self.timeline, np.add, (~np.isnan(self.values)).astype(np.float32))

    @cached_property
    def sums(self) -> Windows:
        return Windows(self.timeline, np.add, self._addends)

    @cached_property
    def squares(self) -> Windows:
        return Windows(self.timeline, np.add, self._addends**2)

    @cached_property
    def minima(self) -> Windows:
        return Windows(self.timeline, np.fmin, self.values)

    @cached_property
    def maxima(self) -> Windows:
        return Windows(self.timeline, np.fmax, self.values)

    @cached_property
    def _latest(self) -> Integers:
        return self.timeline.latest(self.is_measured)

    @cached_property
    def _addends(self) -> np.ndarray:
        return np.where(np.isnan(self.values), 0, self.values).astype(np.float64)


class Signals(dict[str, Signal]):
    """A grid's signals, made when first asked for. With `means`, a gap of over three hours takes the mean."""

    def __init__(self, grid: Grid, means: Mapping[str, float] | None = None) -> None:
        self.grid, self._means = grid, means

    def __missing__(self, name: str) -> Signal:
        timeline = self.grid.timeline
        if name in _SUMMARIES:
            signal = Signal(timeline, _SUMMARIES[name](self).astype(np.float32, copy=False))
        elif name in FACTS:
            signal = Signal(timeline, self.grid.columns[name])
        elif self._means:
            signal = Signal(timeline, self.grid.columns[name], _IMPUTED_AFTER_HOURS, self._means[name])
        else:
            signal = Signal(timeline, self.grid.columns[name], 2 * variable(name).fresh_hours)
        self[name] = signal
        return signal


def has_recent_vitals(grid: Grid) -> Mask:
    measured = np.any([~np.isnan(grid.columns[name]) for name in VITALS], axis=0)
    return grid.timeline.since(measured) < variable("heart_rate").fresh_hours


def recently_abnormal(grid: Grid) -> Mask:
    """The hours with some value outside its normal range in the last day."""
    abnormal = np.zeros(len(grid.timeline), bool)
    for name in MEASURED:
        low, high = variable(name).normal or variable(name).limits
        abnormal |= (grid.columns[name] < low) | (grid.columns[name] > high)
    return grid.timeline.since(abnormal) < 24


def looks_shocked(grid: Grid) -> Mask:
    """Fever or hypothermia, with tachycardia and hypotension."""
    signals = Signals(grid)
    temperature, pulse, systolic, mean = (
        signals[name].values for name in ("temperature", "heart_rate", "systolic_bp", "mean_bp")
    )
    return ((temperature >= 38.3) | (temperature < 36)) & (pulse > 110) & ((systolic <= 90) | (mean < 60))


def inputs_of(features: Iterable[Feature]) -> list[str]:
    """The catalogue variables and stay facts among what these features read."""
    return sorted({f.variable for f in features} & {*MEASURED, *STAY_FACTS})


def _points(key: str, signals: Signals) -> np.ndarray:
    """The part of a classic score that the latest measurements give."""
    total = np.zeros(len(signals.grid.timeline), np.float32)
    for item in SCORES[key].items:
        first = {c.variable.name: c for c in reversed(item.criteria) if c.variable.name in MEASURED}
        if first:
            total += np.max([c.bands.score(signals[name].values) for name, c in first.items()], axis=0)
    return total


def _results(names: tuple[str, ...], signals: Signals) -> np.ndarray:
    """How many of these came back in each hour; NaN if none did."""
    count = np.sum([signals[name].is_measured for name in names], axis=0, dtype=np.float32)
    return np.where(count > 0, count, np.nan)


_SUMMARIES: dict[str, Callable[[Signals], np.ndarray]] = {
    "hours_in_icu": lambda s: s.grid.timeline.hour,
    "shock_index": lambda s: s["heart_rate"].values / s["systolic_bp"].values,
    "bun_creatinine_ratio": lambda s: s["bun"].values / s["creatinine"].values,
    "pulse_pressure": lambda s: s["systolic_bp"].values - s["diastolic_bp"].values,
    "sf_ratio": lambda s: s["spo2"].values / s["fio2"].values,
    "rox_index": lambda s: (
        s["spo2"].values / np.nan_to_num(s["fio2"].values, nan=0.21) / s["respiratory_rate"].values
    ),
    "age_shock_index": lambda s: s["age"].values * s["shock_index"].values,
    "pulse_per_pressure": lambda s: s["heart_rate"].values / s["mean_bp"].values,
    "added_oxygen": lambda s: np.where(s["fio2"].raw > _ROOM_AIR, s["fio2"].raw, np.nan),
    "blood_gases": partial(_results, GASES),
    "blood_tests": partial(_results, BLOODS),
    **{f"{key}_points": partial(_points, key) for key in ("sirs", "news2", "sofa")},
}
