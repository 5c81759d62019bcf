"""The chart of a stay's hourly risk."""

from itertools import groupby
from typing import Any

from django.utils import timezone

from apps.warning.models import Watch

_HOURS_SHOWN = 72


def risk_chart(watch: Watch) -> dict[str, Any]:
    first = max(watch.hours - _HOURS_SHOWN, 0)
    risks, first_risks = watch.risks[first:], watch.first_risks[first:]

    def local(hour: float) -> str:
        return f"{timezone.localtime(watch.end_of(hour)):%Y-%m-%d %H:%M}"

    def shade(flags: list[bool], colour: str) -> list[dict[str, Any]]:
        runs = [
            [hour for hour, _ in run]
            for on, run in groupby(enumerate(flags, first + 1), lambda p: p[1])
            if on
        ]
        band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
        return [
            band | {"x0": local(run[0] - 0.5), "x1": local(run[-1] + 0.5), "fillcolor": colour}
            for run in runs
        ]

    times = [local(hour) for hour in range(first + 1, watch.hours + 1)]
    traces = [
        {"name": "Risk", "y": risks, "mode": "lines+markers", "marker": {"size": 4}},
        {
            "name": "Threshold",
            "y": [watch.threshold] * len(times),
            "line": {"color": "var(--danger)", "width": 1, "dash": "dash"},
        },
    ]
    if any(
        was is not None and abs(was - (risk or 0)) > 0.001
        for was, risk in zip(first_risks, risks, strict=True)
    ):
        traces.append(
            {
                "name": "As first shown",
                "y": first_risks,
                "line": {"color": "var(--ink-soft)", "width": 1, "dash": "dot"},
            }
        )
    return {
        "data": [{"x": times, "mode": "lines"} | trace for trace in traces],
        "layout": {
            "height": 220,
            "hovermode": "x unified",
            "xaxis": {
                "type": "date",
                "tickformat": "%a %H:%M",
                "range": [local(first), local(watch.hours + 1)],
            },
            "yaxis": {"tickformat": ".1~%", "hoverformat": ".1%", "rangemode": "tozero"},
            "shapes": shade(watch.in_episode[first:], "var(--danger-soft)")
            + shade([risk is None for risk in risks], "var(--line)"),
        },
    }


def sparkline(watch: Watch) -> list[str]:
    """The last day's known stretches as points in a 48 × 16 box, with the threshold halfway up."""
    risks = watch.risks[-24:]
    points = [
        None if risk is None else f"{2 * hour},{16 * watch.threshold / (watch.threshold + risk):.1f}"
        for hour, risk in enumerate(risks, 25 - len(risks))
    ]
    return [" ".join(filter(None, run)) for is_known, run in groupby(points, bool) if is_known]
