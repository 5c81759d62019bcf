"""Charts of what moves a model's risks."""

from typing import Any

from apps.accounts.charts import plotly_text
from apps.registry.report.figure import MODEL_COLOUR, Plot, axis, column, error_bars, plot, rows_plot

_BARS = 15
_EFFECT = "Effect on log-odds"


def importance(rows: list[dict[str, Any]], key: str, title: str) -> Plot:
    rows = rows[:_BARS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": column(rows, key),
        "y": list(range(len(rows))),
        "hovertemplate": "%{x:.1f}%<extra></extra>",
    }
    return rows_plot([bars], [plotly_text(row["label"]) for row in rows], axis(title, ticksuffix="%"))


def summary(features: list[dict[str, Any]]) -> Plot:
    """Each dot is a group of stays with similar values, coloured from the lowest values to the highest."""
    dots = [
        {"x": group["effect"], "y": row + 0.4 * (0.5 - rank), "rank": rank}
        for row, feature in enumerate(features)
        for place, group in enumerate(feature["groups"])
        for rank in [place / (len(feature["groups"]) - 1) if len(feature["groups"]) > 1 else 0.5]
    ]
    gaps = [{"x": f["missing"]["effect"], "y": row} for row, f in enumerate(features) if f["missing"]]
    colours = {
        "color": column(dots, "rank"),
        "colorscale": [[0, "#2b7bba"], [0.5, "#b9a7c9"], [1, "#d1352b"]],
        "cmin": 0,
        "cmax": 1,
    }
    data = [
        {
            "x": column(points, "x"),
            "y": column(points, "y"),
            "mode": "markers",
            "marker": marker,
            "hoverinfo": "x",
        }
        for points, marker in (
            (dots, {"size": 8, **colours}),
            (gaps, {"size": 8, "symbol": "x", "color": "var(--ink-soft)"}),
        )
    ]
    return rows_plot(
        data, [plotly_text(feature["label"]) for feature in features], axis(_EFFECT), row_height=32
    )


def dependence(feature: dict[str, Any]) -> Plot:
    groups, levels = feature["groups"], feature["levels"]
    effects = column(groups, "effect")
    points = {
        "x": column(groups, "value"),
        "y": effects,
        "mode": "markers" if levels else "lines+markers",
        "marker": {"size": 7, "color": MODEL_COLOUR},
        "error_y": error_bars(effects, column(groups, "low"), column(groups, "high")),
    }
    steps = {"tickvals": list(range(len(levels))), "ticktext": levels, "range": [-0.5, len(levels) - 0.5]}
    x = axis(plotly_text(feature["unit"]), zeroline=False, **(steps if levels else {}))
    return plot([points], x, axis(_EFFECT), height=220, showlegend=False)


def dependence_reading(feature: dict[str, Any]) -> str:
    def value(group: dict[str, Any]) -> str:
        if feature["levels"]:
            return f"“{feature['levels'][round(group['value'])]}”"
        rounded = float(format(group["value"], ".3g"))
        return f"{rounded:,g}\xa0{feature['unit']}".strip()

    lowest, highest = (pick(feature["groups"], key=lambda group: group["effect"]) for pick in (min, max))
    return f"Adds most to the risk at {value(highest)}, and least at {value(lowest)}."
