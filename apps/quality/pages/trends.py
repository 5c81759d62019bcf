"""A unit's charts over time, each with its reading."""

from bisect import bisect_right
from typing import Any

from apps.registry.report.figure import GUIDE, Figure, Plot, axis, plot
from ml.units.monitoring import ADMISSIONS_PER_FALSE_ALARM, EWMA_FALSE_ALARMS, EWMA_WEIGHT
from ml.units.months import first_of, month_name

Lines = dict[str, Any]


def trend_figures(lines: Lines | None, until: int | None = None) -> list[Figure]:
    """Always from the unit's first admission, as a chart started elsewhere would tell another story."""
    points = bisect_right(lines["months"], until or lines["months"][-1]) if lines else 0
    if not lines or points < 2:
        return []
    lines = {name: line[:points] if isinstance(line, list) else line for name, line in lines.items()}
    return [_vlad(lines), _cusum(lines), _ewma(lines)]


def _line(lines: Lines, values: list[float], name: str, marked: list[bool] | None = None) -> Plot:
    colours = ["var(--danger)" if mark else "var(--series-1)" for mark in marked or [False] * len(values)]
    return {
        "x": [first_of(month).isoformat() for month in lines["months"]],
        "y": values,
        "name": name,
        "mode": "lines+markers",
        "line": {"color": "var(--series-1)"},
        "marker": {"color": colours, "size": 7},
    }


def _chart(data: list[Plot], y: Plot, *, legend: bool = False) -> Plot:
    return plot(data, {"type": "date", "hoverformat": "%b %Y"}, y, height=230, showlegend=legend)


def _vlad(lines: Lines) -> Figure:
    balance = lines["vlad"][-1]
    outcome = f"{abs(balance):,.0f} {'fewer' if balance > 0 else 'more'}" if balance else "as many"
    reading = (
        f"By {month_name(lines['months'][-1])} there had been {outcome} deaths "
        f"{'than' if balance else 'as'} expected. The line rises while more patients survive than expected. "
        "It wanders by chance and has no limits: use the CUSUM to tell whether a fall is real."
    )
    line = _line(lines, lines["vlad"], "Expected less observed")
    return Figure(
        "Running balance (VLAD)", _chart([line], axis("Extra survivors", rangemode="tozero")), reading
    )


def _cusum(lines: Lines) -> Figure:
    alarms = [month for month, alarm in zip(lines["months"], lines["alarms"], strict=True) if alarm]
    line = _line(lines, lines["cusum"], "Highest since the last point", lines["alarms"])
    limit = _line(lines, [lines["limit"]] * len(line["x"]), "Limit") | GUIDE
    limit["line"] = {"color": "var(--danger)", "dash": "dash", "width": 1}
    reading = (
        f"It reached the limit, last in the stretch to {month_name(alarms[-1])}: review those months."
        if alarms
        else "It has not reached the limit: no sign that the odds of death have doubled."
    ) + (
        " Each point is its highest level since the point before. A unit performing as expected sets it off "
        f"once in {ADMISSIONS_PER_FALSE_ALARM:,} admissions, on average."
    )
    chart = _chart([limit, line], axis("Evidence", rangemode="tozero"))
    return Figure("Alarm for doubled odds of death (CUSUM)", chart, reading)


def _ewma(lines: Lines) -> Figure:
    points = list(zip(lines["low"], lines["observed"], lines["high"], strict=True))
    low, observed, high = points[-1]
    edge = {"mode": "lines", "line": {"width": 0}}
    data = [
        _line(lines, lines["low"], "Lower limit") | edge | {"showlegend": False},
        _line(lines, lines["high"], "Limits") | edge | {"fill": "tonexty", "fillcolor": "var(--accent-soft)"},
        _line(lines, lines["expected"], "Expected") | GUIDE,
        _line(lines, lines["observed"], "Observed", [not a <= b <= c for a, b, c in points]),
    ]
    where = "above" if observed > high else "below" if observed < low else "within"
    reading = (
        f"The death rate, weighted to about the last {2 / EWMA_WEIGHT:.0f} admissions, is {observed:.0%} "
        f"against {lines['expected'][-1]:.0%} expected: {where} the limits. "
        f"By chance, 1 point in {1 / EWMA_FALSE_ALARMS:.0f} falls outside them."
    )
    chart = _chart(data, axis("Died", tickformat=".0%", rangemode="tozero"), legend=True)
    return Figure("Recent death rate (EWMA)", chart, reading)
