"""What changed to raise a risk: the difference between two hours' SHAP values, by variable."""

from collections import defaultdict
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.clinical.catalogue import STAY_FACTS, VARIABLES, Variable
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid
from ml.hourly.signals import Signal, Signals, looks_shocked
from ml.hourly.warner import Warner

_LOOKS_BACK_HOURS = 12
_SHOWN = 4
# In log-odds: about 3% of the risk.
_NOTICEABLE = 0.03
_SHOCK = "Fever or hypothermia with tachycardia and hypotension, which alerts at any risk"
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
            Variable("sirs_points", "SIRS criteria met", "scores", normal=(0, 0)),
            Variable("news2_points", "NEWS2 points from vital signs", "scores", normal=(0, 0)),
            Variable("sofa_points", "SOFA points from blood tests, MAP and GCS", "scores", normal=(0, 0)),
        )
    }
)


def what_changed(warner: Warner, grid: Grid, risks: Floats, hour: int) -> dict[str, Any]:
    """For one stay, the way to this hour from its lowest risk in the twelve before.

    With no lower risk to compare, `since` is None and the drivers are those of the risk itself.
    """
    row, first = hour - 1, max(hour - 1 - _LOOKS_BACK_HOURS, 0)
    lowest = first + int(np.nanargmin(risks[first:hour]))
    has_risen = np.log(risks[row] / risks[lowest]) > 4 * _NOTICEABLE
    matrix = compute_hourly(grid, warner.model.features, warner.means)[[lowest, row]]
    before, now = warner.model.scorer.contributions(matrix)[:, :-1]
    pushes: dict[str, float] = defaultdict(float)
    for feature, push in zip(warner.model.features, now - has_risen * before, strict=True):
        pushes[_SPEAKS_FOR.get(feature.variable, feature.variable)] += float(push)

    signals, earlier = Signals(grid), lowest if has_risen else None
    raising = sorted((name for name in pushes if pushes[name] > _NOTICEABLE), key=lambda name: -pushes[name])
    texts = {name: _in_words(name, signals[name], earlier, row) for name in raising}
    drivers = [
        {"variable": name, "text": text, "log_odds": pushes[name]} for name, text in texts.items() if text
    ]
    if looks_shocked(grid)[row]:
        drivers.insert(0, {"variable": "shock", "text": _SHOCK, "log_odds": 0.0})
    return {
        "hour": hour,
        "since": lowest + 1 if has_risen else None,
        "risk_before": float(risks[lowest]) if has_risen else None,
        "drivers": drivers[:_SHOWN],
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
