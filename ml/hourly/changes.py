"""What changed to raise a risk: the difference between two hours' SHAP values, by variable."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.clinical.catalogue import STAY_FACTS, VARIABLES, Variable
from ml.features.engine import Matrix
from ml.hourly.alerting import SHOCK
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid
from ml.hourly.signals import Signal, Signals, looks_shocked
from ml.hourly.timeline import Mask
from ml.hourly.warner import Warner

_LOOKS_BACK_HOURS = 12
_SHOWN = 4
# In log-odds: about 3% of the risk.
_NOTICEABLE = 0.03
_SHOCK_TEXT = "Fever or hypothermia with tachycardia and hypotension, which alerts at any risk"
_SPEAKS_FOR = {"added_oxygen": "fio2"}
_COUNTED = {"blood_gases": "Blood gas results", "blood_tests": "Other blood results"}
_NAMED = (
    VARIABLES
    | STAY_FACTS
    | {
        entry.name: entry
        for entry in (
            Variable("pulse_pressure", "Pulse pressure", "vitals", "mmHg", normal=(30, 60)),
            Variable("sf_ratio", "SpO2/FiO2", "respiratory"),
            Variable("rox_index", "ROX index", "respiratory", decimals=1),
            Variable("age_shock_index", "Age × shock index", "vitals"),
            Variable("pulse_per_pressure", "Heart rate/MAP", "vitals", decimals=2),
            Variable("sirs_points", "SIRS criteria met", "scores", normal=(0, 0)),
            Variable("news2_points", "NEWS2 points from vital signs", "scores", normal=(0, 0)),
            Variable("sofa_points", "SOFA points from blood tests, MAP and GCS", "scores", normal=(0, 0)),
        )
    }
)


class Changes:
    """The way to an hour from the lowest risk in the twelve before, for any rows of a grid."""

    def __init__(self, warner: Warner, grid: Grid, risks: Floats) -> None:
        self._warner, self._grid, self._risks = warner, grid, risks
        self._signals = Signals(grid)

    def at(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        """With no lower risk to compare, `since` is None and the drivers are those of the risk itself."""
        if not rows:
            return []
        model, lowest = self._warner.model, [self._risen_from(row) for row in rows]
        risen = {position: row for position, row in enumerate(lowest) if row is not None}
        shares = model.scorer.contributions(self._matrix[[*rows, *risen.values()]])
        pushes = shares[: len(rows)]
        pushes[list(risen)] -= shares[len(rows) :]
        columns: dict[str, list[int]] = defaultdict(list)
        for column, feature in enumerate(model.features):
            columns[_SPEAKS_FOR.get(feature.variable, feature.variable)].append(column)
        by_variable = np.column_stack([pushes[:, some].sum(axis=1) for some in columns.values()]).round(9)
        return [
            self._told(row, earlier, dict(zip(columns, own, strict=True)))
            for row, earlier, own in zip(rows, lowest, by_variable.tolist(), strict=True)
        ]

    @cached_property
    def _matrix(self) -> Matrix:
        return compute_hourly(self._grid, self._warner.model.features, self._warner.means)

    @cached_property
    def _looks_shocked(self) -> Mask:
        return looks_shocked(self._grid)

    def _risen_from(self, row: int) -> int | None:
        first = row - min(int(self._grid.timeline.hour[row]) - 1, _LOOKS_BACK_HOURS)
        lowest = first + int(np.nanargmin(self._risks[first : row + 1]))
        return lowest if np.log(self._risks[row] / self._risks[lowest]) > 4 * _NOTICEABLE else None

    def _told(self, row: int, earlier: int | None, pushes: dict[str, float]) -> dict[str, Any]:
        raising = sorted(
            (name for name in pushes if pushes[name] > _NOTICEABLE), key=lambda name: -pushes[name]
        )
        drivers = (
            [{"variable": SHOCK, "text": _SHOCK_TEXT, "log_odds": 0.0}] if self._looks_shocked[row] else []
        )
        for name in raising:
            if len(drivers) < _SHOWN and (text := _in_words(name, self._signals[name], earlier, row)):
                drivers.append({"variable": name, "text": text, "log_odds": pushes[name]})
        hours = self._grid.timeline.hour
        return {
            "hour": int(hours[row]),
            "since": None if earlier is None else int(hours[earlier]),
            "risk_before": None if earlier is None else float(self._risks[earlier]),
            "drivers": drivers,
        }


def _in_words(name: str, signal: Signal, earlier: int | None, row: int) -> str | None:
    """None if there is nothing for a physician to look at: it is missing, or has been normal all day."""
    if name in _COUNTED:
        count = signal.sums[_LOOKS_BACK_HOURS][row]
        return f"{_COUNTED[name]}, {count:.0f} in {_LOOKS_BACK_HOURS} h" if count else None
    entry, value = _NAMED[name], signal.values[row]
    if np.isnan(value):
        return None
    if entry.normal and entry.normal[0] <= value <= entry.normal[1]:
        if (highest := signal.maxima[24][row]) > entry.normal[1]:
            return f"{entry.label}, as high as {entry.format(highest)} in the last day"
        lowest = signal.minima[24][row]
        return (
            f"{entry.label}, as low as {entry.format(lowest)} in the last day"
            if lowest < entry.normal[0]
            else None
        )
    if earlier is None:
        return f"{entry.label}, {entry.format(value)}"
    if np.isnan(before := float(signal.values[earlier])):
        return f"{entry.label}, newly {entry.format(value)}"
    if entry.format_number(before) == entry.format_number(value):
        return f"{entry.label}, still {entry.format(value)}"
    return f"{entry.label}, {entry.format_number(before)} → {entry.format(value)}"
