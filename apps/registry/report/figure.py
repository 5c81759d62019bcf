from dataclasses import dataclass
from typing import Any

MODEL_COLOUR = "var(--series-1)"
GUIDE = {
    "mode": "lines",
    "line": {"color": "var(--line-strong)", "dash": "dot", "width": 1},
    "hoverinfo": "skip",
}

Plot = dict[str, Any]


@dataclass(frozen=True)
class Figure:
    title: str
    plot: Plot
    # What it shows, in plain words.
    reading: str


def plot(data: list[Plot], x: Plot, y: Plot, height: int = 390, **layout: Any) -> Plot:
    return {"data": data, "layout": {"xaxis": x, "yaxis": y, "height": height, **layout}}


def axis(title: str, **options: Any) -> Plot:
    return {"title": {"text": title}, **options}


def share_axis(title: str, top: float = 1) -> Plot:
    return axis(title, range=[0, top * 1.01], tickformat=".0%")


def rows_plot(data: list[Plot], labels: list[str], x: Plot, row_height: int = 26, **layout: Any) -> Plot:
    """A chart with one labelled row for each y of 0, 1, 2..., from the top down."""
    y = {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.4, -0.6],
        "zeroline": False,
        "ticklabelstandoff": 6,
    }
    return plot(data, x, y, height=70 + row_height * len(labels), **({"showlegend": False} | layout))


def error_bars(
    values: list[float], lows: list[float], highs: list[float], colour: str = MODEL_COLOUR
) -> Plot:
    return {
        "array": [high - value for value, high in zip(values, highs, strict=True)],
        "arrayminus": [value - low for value, low in zip(values, lows, strict=True)],
        "color": colour,
        "thickness": 1.2,
        "width": 0,
    }


def column(rows: list[dict[str, Any]], key: str) -> list[Any]:
    return [row[key] for row in rows]
