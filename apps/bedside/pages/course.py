"""Vital signs and laboratory results over time, as Plotly figures."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from django.utils import timezone

from apps.patients.models import Stay
from apps.patients.reading import records_of
from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.features.series import HOUR, Series

RECENT_HOURS = 72
GROUPS = {
    "Vital signs": (
        ("heart_rate",),
        ("mean_bp", "systolic_bp", "diastolic_bp"),
        *((name,) for name in ("respiratory_rate", "spo2", "temperature", "gcs", "urine_output", "fio2")),
    ),
    "Laboratory": tuple(
        (name,)
        for name in (
            *("lactate", "ph", "pf_ratio", "paco2", "creatinine", "bun", "sodium", "potassium"),
            *("bicarbonate", "glucose", "bilirubin", "wbc", "platelets", "hemoglobin", "hematocrit"),
        )
    ),
}
_MAX_POINTS = 600


class Chart(NamedTuple):
    title: str
    unit: str
    figure: dict[str, Any]


def course_charts(stay: Stay, *, whole_stay: bool) -> dict[str, list[Chart]]:
    end = stay.discharged_at or timezone.now()
    moments = pl.DataFrame({"stay_id": [stay.source_id], "moment": [end.astimezone(UTC)]})
    view = AsOf(records_of(Stay.objects.filter(pk=stay.pk)), moments)
    hours_in = (end - stay.admitted_at).total_seconds() / HOUR
    hours = hours_in + 6 if whole_stay else min(hours_in + 6, RECENT_HOURS)
    span = _local_times(end, np.array([-hours * HOUR, hours * HOUR / 50]))

    def chart(names: tuple[str, ...]) -> Chart | None:
        windows = {name: window for name in names if len(window := view.window(name, hours).known())}
        if not windows:
            return None
        entry = variable(names[0])
        traces = [_trace(name, window, end, is_main=name == names[0]) for name, window in windows.items()]
        layout: dict[str, Any] = {"height": 150, "showlegend": False, "hovermode": "x unified"}
        layout["xaxis"] = {
            "type": "date",
            "range": span,
            "nticks": 5,
            "tickformat": "%-d %b" if hours > 60 else "%a %H:%M",
            "hoverformat": "%-d %b, %H:%M",
        }
        layout["yaxis"] = {"nticks": 5}
        if entry.holds:
            layout["yaxis"]["rangemode"] = "tozero"
        if entry.normal and entry.normal[0] < entry.normal[1]:
            band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
            layout["shapes"] = [
                band | {"y0": entry.normal[0], "y1": entry.normal[1], "fillcolor": "var(--success-soft)"}
            ]
        return Chart(
            "Blood pressure" if len(names) > 1 else entry.label,
            entry.unit,
            {"data": traces, "layout": layout},
        )

    groups = {
        title: [found for names in members if (found := chart(names))] for title, members in GROUPS.items()
    }
    return {title: charts for title, charts in groups.items() if charts}


def _trace(name: str, series: Series, end: datetime, *, is_main: bool) -> dict[str, Any]:
    entry = variable(name)
    if entry.kind == "amount":
        return _bars(name, series, end)
    series = _thinned(series)
    line = (
        {"color": "var(--series-1)", "width": 1.5} if is_main else {"color": "var(--line-strong)", "width": 1}
    )
    seconds, values = series.seconds, series.value
    if entry.holds:  # A setting stays in force until now.
        seconds, values = np.append(seconds, 0), np.append(values, values[-1])
    return {
        "name": entry.label,
        "x": _local_times(end, seconds),
        "y": values.round(entry.decimals).tolist(),
        "mode": "lines+markers" if len(series) <= 30 and not entry.holds else "lines",
        "line": line | {"shape": "hv" if entry.holds else "linear"},
    }


def _bars(name: str, series: Series, end: datetime) -> dict[str, Any]:
    return {
        "type": "bar",
        "name": variable(name).label,
        "x": _local_times(end, series.seconds),
        "y": series.value.round().tolist(),
        "width": 0.8 * HOUR * 1000,
    }


def _thinned(series: Series) -> Series:
    """A monitor's feed is cut to each stretch's lowest and highest value, so that no extreme is lost."""
    if len(series) <= _MAX_POINTS:
        return series
    stretches = np.array_split(np.arange(len(series)), _MAX_POINTS // 2)
    extremes = [some[pick(series.value[some])] for some in stretches for pick in (np.argmin, np.argmax)]
    return series[np.unique([*extremes, len(series) - 1])]


def _local_times(end: datetime, seconds: np.ndarray) -> list[str]:
    zone, instants = timezone.get_current_timezone(), (end.timestamp() + seconds).tolist()
    return [datetime.fromtimestamp(instant, zone).isoformat(" ", "seconds")[:19] for instant in instants]
