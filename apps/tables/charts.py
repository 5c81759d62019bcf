"""The builder's two figures."""

from collections.abc import Sequence
from typing import Any

from ml.tables.judging import wilson_interval
from ml.tables.table import Table


def size_curve(findings: dict[str, Any]) -> dict[str, Any]:
    sizes = findings["sizes"]
    terms = [size["terms"] for size in sizes]
    best = max(findings["rivals"], key=lambda rival: rival["metrics"]["auroc"]["value"])
    tables = {
        "name": "Score table",
        "mode": "lines+markers",
        "x": terms,
        "y": [size["auroc"] for size in sizes],
        "error_y": {"array": [size["margin"] for size in sizes], "thickness": 1, "width": 3},
        "line": {"color": "var(--accent)"},
        "hovertemplate": "%{x} thresholds: AUROC %{y:.3f}<extra></extra>",
    }
    rival = {
        "name": f"Best of the others: {best['label']}",
        "mode": "lines",
        "x": [terms[0], terms[-1]],
        "y": [best["metrics"]["auroc"]["value"]] * 2,
        "line": {"color": "var(--ink-soft)", "dash": "dot"},
        "hoverinfo": "skip",
    }
    axes = {"xaxis": {"title": {"text": "Thresholds"}}, "yaxis": {"title": {"text": "Validation AUROC"}}}
    return {"data": [tables, rival], "layout": {"height": 380, **axes}}


def risk_curve(table: Table, observed: Sequence[dict[str, Any]]) -> dict[str, Any]:
    risks = table.scorer.risk_by_total().tolist()
    rates = [group["events"] / group["stays"] for group in observed]
    intervals = [wilson_interval(group["events"], group["stays"]) for group in observed]
    predicted = {
        "name": "The table's risk",
        "mode": "lines",
        "x": list(range(len(risks))),
        "y": risks,
        "line": {"color": "var(--accent)"},
        "hovertemplate": "%{x} points: %{y:.0%}<extra></extra>",
    }
    seen = {
        "name": "Observed, with 95% interval",
        "mode": "markers",
        "x": [group["mean"] for group in observed],
        "y": rates,
        "error_y": {
            "array": [high - rate for rate, (_, high) in zip(rates, intervals, strict=True)],
            "arrayminus": [rate - low for rate, (low, _) in zip(rates, intervals, strict=True)],
            "thickness": 1,
            "width": 3,
        },
        "marker": {"color": "var(--ink)"},
        "text": [f"{g['low']}–{g['high']} points: {g['events']:,} of {g['stays']:,}" for g in observed],
        "hovertemplate": "%{text} (%{y:.0%})<extra></extra>",
    }
    axes = {
        "xaxis": {"title": {"text": "Total points"}},
        "yaxis": {"title": {"text": "Risk"}, "tickformat": ".0%", "range": [0, 1.02]},
    }
    return {"data": [predicted, seen], "layout": {"height": 380, **axes}}
