"""Charts of how well a model ranks patients and how right its risks are."""

from typing import Any

from apps.accounts.charts import plotly_text
from apps.registry.report.figure import (
    GUIDE,
    MODEL_COLOUR,
    Plot,
    axis,
    column,
    error_bars,
    plot,
    rows_plot,
    share_axis,
)
from ml.evaluation.readings import Report

_SCORES_DRAWN = 3


def boxes(aurocs: dict[str, dict[str, Any]], highlighted: str) -> Plot:
    data = [
        {
            "type": "box",
            "orientation": "h",
            "y": [row],
            "name": label,
            **{part: [auroc[part]] for part in ("q1", "median", "q3")},
            "lowerfence": [auroc["low"]],
            "upperfence": [auroc["high"]],
            "line": {"color": MODEL_COLOUR if label == highlighted else "var(--ink-soft)", "width": 1.5},
            "hoverinfo": "skip",
        }
        for row, (label, auroc) in enumerate(aurocs.items())
    ]
    return rows_plot(data, list(aurocs), axis("AUROC"), row_height=38)


def forest(estimates: list[tuple[str, dict[str, Any]]], title: str, guide: float, row_height: int) -> Plot:
    values, lows, highs = ([found[part] for _, found in estimates] for part in ("value", "low", "high"))
    points = {
        "x": values,
        "y": list(range(len(values))),
        "mode": "markers",
        "marker": {"size": 9, "color": MODEL_COLOUR},
        "error_x": error_bars(values, lows, highs),
        "hovertemplate": "%{x:.3f}<extra></extra>",
    }
    line = {"x": [guide, guide], "y": [-1, len(values)], **GUIDE}
    return rows_plot([line, points], [plotly_text(label) for label, _ in estimates], axis(title), row_height)


def _lines(report: Report, kind: str) -> list[Plot]:
    """The model and the first few scores; the legend brings in the others."""
    curves, labels = report["curves"], {score["key"]: score["label"] for score in report["scores"]}
    scores = [key for key in labels if key in curves["scores"]]
    model = {**curves["model"][kind], "name": "Model", "mode": "lines", "line": {"width": 3}}
    return [model] + [
        {
            **curves["scores"][key][kind],
            "name": labels[key],
            "mode": "lines",
            "line": {"width": 1.5},
            "visible": place < _SCORES_DRAWN or "legendonly",
        }
        for place, key in enumerate(scores)
    ]


def _guide(x: list[float], y: list[float]) -> Plot:
    return {"x": x, "y": y, "showlegend": False, **GUIDE}


def roc(report: Report) -> Plot:
    data = [*_lines(report, "roc"), _guide([0, 1], [0, 1])]
    return plot(data, share_axis("False positive rate"), share_axis("Sensitivity"))


def precision_recall(report: Report) -> Plot:
    data = [*_lines(report, "precision_recall"), _guide([0, 1], [_prevalence(report)] * 2)]
    return plot(data, share_axis("Sensitivity (recall)"), share_axis("Flags that are right (precision)"))


def decision(report: Report) -> Plot:
    thresholds, top = report["curves"]["model"]["decision"]["x"], _prevalence(report)
    everyone = {"x": thresholds, "y": report["curves"]["act_on_all"], "name": "Act on everyone", **GUIDE}
    benefit = axis("Net benefit", range=[-0.15 * top, 1.05 * top])
    return plot(
        [*_lines(report, "decision"), everyone], share_axis("Risk at which one would act", 0.9), benefit
    )


def calibration(report: Report) -> Plot:
    deciles = report["calibration"]["deciles"]
    expected, observed = (
        [group[count] / group["stays"] for group in deciles] for count in ("expected", "observed")
    )
    points = {
        "x": expected,
        "y": observed,
        "mode": "lines+markers",
        "marker": {"size": 8, "color": MODEL_COLOUR},
        "error_y": error_bars(observed, column(deciles, "low"), column(deciles, "high")),
        "hovertemplate": "Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>",
    }
    top = min(1.1 * max(*expected, *column(deciles, "high")), 1)
    data = [points, _guide([0, 1], [0, 1])]
    return plot(data, share_axis("Predicted risk", top), share_axis("Observed rate", top), showlegend=False)


def deciles(report: Report) -> Plot:
    groups = report["calibration"]["deciles"]
    data = [
        {
            "type": "bar",
            "name": count.capitalize(),
            "x": list(range(1, len(groups) + 1)),
            "y": column(groups, count),
            "marker": {"color": colour},
        }
        for count, colour in (("observed", MODEL_COLOUR), ("expected", "var(--line-strong)"))
    ]
    return plot(data, axis("Groups of stays, from lowest risk to highest", dtick=1), axis("Events"))


def _prevalence(report: Report) -> float:
    return report["performance"]["events"] / report["performance"]["stays"]
