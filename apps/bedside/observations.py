"""Each stay's latest values and recent course, as the JSON that a snapshot stores."""

from typing import Any

import numpy as np

from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.features.series import HOUR

TRENDED = ("heart_rate", "mean_bp", "lactate")
TREND_HOURS = 24


def observe(view: AsOf) -> list[dict[str, dict[str, Any]]]:
    """By variable: `value`, its time `at` in epoch seconds, and for a few a `trend` of [hour, mean]."""
    moments = view.moments["moment"].dt.epoch("ms").to_numpy() / 1000
    observed: list[dict[str, dict[str, Any]]] = [{} for _ in moments]
    for name in view.variables:
        series = view.series(name).known()
        last = series[series.starts + series.counts - 1]
        for row, value, at in zip(
            last.row, last.value.tolist(), moments[last.row] + last.seconds, strict=True
        ):
            observed[row][name] = {"value": value, "at": int(at)}

    for name in TRENDED:
        window = view.window(name, TREND_HOURS)
        cells, cell = np.unique(
            window.row * (TREND_HOURS + 1) - window.seconds // -HOUR + TREND_HOURS, return_inverse=True
        )
        means = np.bincount(cell, window.value) / np.bincount(cell)
        for (row, hour), mean in zip(
            (divmod(c, TREND_HOURS + 1) for c in cells.tolist()), means.tolist(), strict=True
        ):
            observed[row][name].setdefault("trend", []).append([hour, round(mean, 2)])
    return observed


def last_reading_at(observed: dict[str, dict[str, Any]]) -> int | None:
    """When a vital sign last came in: a ticked box or a late result does not show that a feed is alive."""
    return max(
        (seen["at"] for name, seen in observed.items() if variable(name).group == "vitals"), default=None
    )
