"""Charts of units side by side, each with its reading. They are drawn from published values alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.accounts.charts import plotly_text
from apps.quality.reading import Entry
from apps.registry.report.figure import GUIDE, Figure, Plot, axis, column, error_bars, plot, rows_plot
from ml.units.funnel import ALARM, FEWEST_EXPECTED, FEWEST_UNITS, WARNING, Funnel

_COLOURS = {"high": "var(--danger)", "low": "var(--success)"}
_HEIGHT = 290
_MOST_LABELLED = 20
_MOST_NAMED = 4
_RATIO = "Deaths ÷ expected"


def _drawable(entries: Sequence[Entry], *keys: str) -> list[Entry]:
    return [
        entry
        for entry in entries
        if entry.row.verdict != "too_few" and all(entry.row.number(key) is not None for key in keys)
    ]


def _values(entries: Sequence[Entry], key: str) -> list[Any]:
    return [entry.row.values[key] for entry in entries]


def _title(entry: Entry, among: Sequence[Entry]) -> str:
    is_shared = sum(other.name == entry.name for other in among) > 1
    return f"{entry.name} ({entry.hospital})" if is_shared else entry.name


def _dots(entries: Sequence[Entry], x: str, y: str, own: Entry | None = None) -> Plot:
    names = [plotly_text(_title(entry, entries)) for entry in entries]
    few = sum(entry.row.is_flagged for entry in entries) <= _MOST_NAMED
    labelled = [entry is own if own else entry.row.is_flagged and few for entry in entries]
    return {
        "x": _values(entries, x),
        "y": _values(entries, y),
        "mode": "markers+text",
        "text": [name if shown else "" for name, shown in zip(names, labelled, strict=True)],
        "textposition": ["top center" if value >= 1 else "bottom center" for value in _values(entries, y)],
        "cliponaxis": False,
        "hovertext": names,
        "hovertemplate": "%{hovertext}<br>Mortality ratio %{y:.2f}<extra></extra>",
        "marker": {
            "size": [14 if entry is own else 8 for entry in entries],
            "color": [_COLOURS.get(entry.row.verdict, "var(--series-1)") for entry in entries],
        },
        "showlegend": False,
    }


def _listed(entries: Sequence[Entry], among: Sequence[Entry]) -> str:
    names = ", ".join(_title(entry, among) for entry in entries[:_MOST_NAMED])
    return names + (f" and {len(entries) - _MOST_NAMED} more" if len(entries) > _MOST_NAMED else "")


def funnel(entries: Sequence[Entry], limits: Funnel, own: Entry | None = None) -> Figure:
    shown = _drawable(entries, "smr")
    chart: Plot = {}
    if shown:
        sizes = _values(shown, "expected")
        expected = np.geomspace(max(FEWEST_EXPECTED, 0.6 * min(sizes)), 1.15 * max(sizes), 40).round(1)
        lines = [
            {
                "x": expected.tolist(),
                "y": curve.round(3).tolist(),
                "name": f"{coverage * 100:g}% limits",
                "showlegend": bool(side),
                **GUIDE,
                "line": {"color": "var(--ink-soft)", "dash": dash, "width": 1},
            }
            for coverage, dash in ((WARNING, "dash"), (ALARM, "solid"))
            for side, curve in enumerate(limits.limits(expected, coverage))
        ]
        level = {"x": [expected[0], expected[-1]], "y": [1, 1], "showlegend": False, **GUIDE}
        data = [*lines, level, _dots(shown, "expected", "smr", own)]
        chart = plot(data, axis("Expected deaths"), axis(_RATIO, rangemode="tozero"), height=_HEIGHT)
    return Figure("Mortality against expected", chart, _funnel_reading(entries, len(shown), limits))


def _funnel_reading(entries: Sequence[Entry], drawn: int, limits: Funnel) -> str:
    judged = sum(entry.row.verdict != "too_few" for entry in entries)
    if not judged:
        return f"Too few to judge: none has {FEWEST_EXPECTED} expected deaths. Widen the selection."
    said = []
    for flag, word in (("high", "More"), ("low", "Fewer")):
        if flagged := [entry for entry in entries if entry.row.verdict == flag]:
            said.append(f"{word} deaths than case mix and chance explain: {_listed(flagged, entries)}.")
    said.append(
        "A flag is a reason to check the data and then review care, not proof about either."
        if said
        else f"Of the {judged} large enough to judge, none is outside the solid 99.8% limits."
    )
    said.append("About 1 in 20 falls outside the dashed limits by chance.")
    if limits.tau_squared is None:
        said.append(f"With fewer than {FEWEST_UNITS} to judge, the limits allow for chance alone.")
    elif limits.tau_squared:
        said.append("The limits are widened because the group varies more than chance alone would make it.")
    if drawn < len(entries):
        said.append(f"Not drawn, as too small: {len(entries) - drawn}.")
    return " ".join(said)


def shrunken(entries: Sequence[Entry]) -> Figure:
    title, shown = "Best estimate for each", _drawable(entries, "shrunken")
    if not shown:
        return Figure(title, {}, "None has enough deaths to show an estimate.")
    values, lows, highs = (_values(shown, f"shrunken{end}") for end in ("", "_low", "_high"))
    names, rows = [plotly_text(_title(entry, shown)) for entry in shown], list(range(len(shown)))
    dots = {
        "x": values,
        "y": rows,
        "mode": "markers",
        "error_x": error_bars(values, lows, highs),
        "marker": {"size": 7, "color": "var(--series-1)"},
        "hovertext": names,
        "hovertemplate": "%{hovertext}<br>%{x:.2f}<extra></extra>",
    }
    level = {"x": [1, 1], "y": [-1, len(shown)], **GUIDE}
    chart = rows_plot([level, dots], names, axis(f"{_RATIO}, shrunken"))
    chart["layout"]["height"] = max(_HEIGHT, 20 * min(len(shown), _MOST_LABELLED) + 50)
    chart["layout"]["yaxis"]["visible"] = len(shown) <= _MOST_LABELLED
    clear = sum(not low <= 1 <= high for low, high in zip(lows, highs, strict=True))
    reading = (
        "Small numbers give extreme ratios by luck, so each is drawn towards 1 by as much as chance "
        f"explains. They are in order of name, as a ranking would be mostly noise. The lines are "
        f"95% intervals; {len(shown) - clear} of {len(shown)} include 1."
    )
    return Figure(title, chart, reading)


def quadrant(entries: Sequence[Entry], own: Entry | None = None) -> Figure:
    title, shown = "Mortality and resource use", _drawable(entries, "smr", "sru")
    if not shown:
        return Figure(title, {}, "Unavailable: it needs ICU discharge times and enough deaths to show.")
    points = list(zip(_values(shown, "sru"), _values(shown, "smr"), strict=True))
    x, y = (1.5 * max(0.15, *(abs(value - 1) for value in values)) for values in zip(*points, strict=True))
    cross = {"x": [1, 1, None, 1 - x, 1 + x], "y": [1 - y, 1 + y, None, 1, 1], **GUIDE}
    corners = [
        {"text": text, "x": at, "y": at, "xref": "paper", "yref": "paper", "showarrow": False}
        for at, text in enumerate(("Fewer deaths, fewer days", "More deaths, more days"))
    ]
    chart = plot(
        [cross, _dots(shown, "sru", "smr", own)],
        axis("ICU days ÷ expected", range=[max(0, 1 - x), 1 + x]),
        axis(_RATIO, range=[max(0, 1 - y), 1 + y]),
        height=_HEIGHT,
        showlegend=False,
        annotations=corners,
    )
    reading = (
        f"Of the {len(shown)} drawn, {sum(max(point) < 1 for point in points)} had fewer deaths and fewer "
        f"ICU days per survivor than expected; {sum(min(point) > 1 for point in points)} had more of both. "
        "A dot near the cross can fall either side by chance."
    )
    if own and own in shown:
        smr, sru = (own.row.values[key] for key in ("smr", "sru"))
        reading = f"This unit had {smr} times the expected deaths and {sru} times the ICU days. {reading}"
    return Figure(title, chart, reading)


def calibration(models: dict[str, Any]) -> Figure:
    data: list[Plot] = []
    said = []
    for number, (key, name) in enumerate(
        (("expected", "Case-mix model"), ("expected_classic", "SAPS II")), 1
    ):
        model, colour = models[key], f"var(--series-{number})"
        observed, low, high = (column(model["groups"], part) for part in ("observed", "low", "high"))
        data.append(
            {
                "x": column(model["groups"], "expected"),
                "y": observed,
                "name": name,
                "mode": "lines+markers",
                "line": {"color": colour, "width": 1},
                "error_y": error_bars(observed, low, high, colour),
            }
        )
        slope = "unavailable" if model["slope"] is None else f"{model['slope']:.2f}"
        said.append(f"{name}: AUROC {model['auroc']:.2f}, calibration slope {slope}.")
    if models["expected"]["auroc"] < 0.7:
        said.append("The model tells patients apart poorly, so differences may well be case mix.")
    top = max((value for line in data for value in line["x"] + line["y"]), default=0)
    chart = plot(
        [{"x": [0, top], "y": [0, top], "showlegend": False, **GUIDE}, *data],
        axis("Expected risk", tickformat=".0%", rangemode="tozero"),
        axis("Died", tickformat=".0%", rangemode="tozero"),
        height=_HEIGHT,
    )
    reading = (
        "For the whole dataset, with each patient's risk from a model that never saw them. Dots near the "
        "diagonal, and a slope near 1, mean that units with sicker or fitter patients are treated fairly. "
    )
    return Figure("Can the expected deaths be trusted?", chart if top else {}, reading + " ".join(said))
