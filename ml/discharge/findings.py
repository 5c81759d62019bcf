"""What a review reads, as plain JSON: by key, a `value` and its time `at` in epoch seconds."""

from typing import Any

import numpy as np

from ml.clinical.scores.period import Period, last_of_row
from ml.clinical.scores.readings.urine import rate_per_kilogram
from ml.discharge.checklist import CHANGE_HOURS, CHECKS, URINE_HOURS, Weaned
from ml.features.asof import AsOf
from ml.features.engine import Feature
from ml.features.series import HOUR, Series


def findings(view: AsOf) -> list[dict[str, dict[str, Any]]]:
    """Support that has been stopped also has `stopped_at`."""
    moments = view.moments["moment"].dt.epoch("ms").to_numpy() / 1000
    found: list[dict[str, dict[str, Any]]] = [{} for _ in moments]
    for key in (*CHECKS, "treatment_limit"):
        last = _latest(view, key)
        hours_off = Feature(key, "hours_off").values(view) if isinstance(CHECKS.get(key), Weaned) else None
        for row, value, seconds in zip(last.row, last.value.tolist(), last.seconds, strict=True):
            found[row][key] = {"value": value, "at": int(moments[row] + seconds)}
            if hours_off is not None and not np.isnan(hours_off[row]):
                found[row][key]["stopped_at"] = int(moments[row] - hours_off[row] * HOUR)
    return found


def _latest(view: AsOf, key: str) -> Series:
    match key:
        case "urine_rate":
            series = rate_per_kilogram(Period(view), URINE_HOURS)
        case "creatinine_rise":
            return _moved_from(view, "creatinine", "min")
        case "hemoglobin_fall":
            return _moved_from(view, "hemoglobin", "max")
        case _:
            series = view.series(key)
    return series[last_of_row(series)].known()


def _moved_from(view: AsOf, name: str, extreme: str) -> Series:
    """How far the latest result is from the recent lowest or highest. One result shows no change."""
    window = view.window(name, CHANGE_HOURS)
    last = window[last_of_row(window)][window.counts > 1]
    return last.with_values(np.abs(last.value - Feature(name, extreme, CHANGE_HOURS).values(view)[last.row]))
