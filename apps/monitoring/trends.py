"""A model's daily checks as charts."""

from datetime import date, timedelta
from typing import Any

from django.conf import settings

from apps.registry.models import ModelVersion
from apps.registry.report.figure import GUIDE, MODEL_COLOUR, Figure, Plot, axis, column, error_bars, plot

_DAYS_SHOWN = 180
_MARGIN = timedelta(days=3)


def trends(version: ModelVersion) -> list[Figure]:
    checkups = version.checkups.filter(ward=settings.WARD, result__has_key="figures").order_by("-day")
    days = dict(checkups.values_list("day", "result__figures")[:_DAYS_SHOWN])
    if not days:
        return []
    promised = (version.card.get("performance") or {}).get("auroc")
    return [
        Figure(
            "Does it still rank patients well?",
            _by_day(days, "auroc", "AUROC", promised),
            "Each day's check, with its 95% interval. The dotted line is the figure on its card.",
        ),
        Figure(
            "Are its risks still the right size?",
            _by_day(days, "observed_to_expected", "Observed ÷ expected", 1),
            "Above the dotted line it understates risk, and below it overstates it.",
        ),
    ]


def _by_day(days: dict[date, dict[str, Any]], figure: str, title: str, guide: float | None) -> Plot:
    known = [{"day": str(day), **found[figure]} for day, found in days.items() if found[figure]["low"]]
    x, y, lows, highs = (column(known, name) for name in ("day", "value", "low", "high"))
    points = {"x": x, "y": y, "error_y": error_bars(y, lows, highs), "mode": "lines+markers", "name": title}
    points["line"] = {"color": MODEL_COLOUR}
    span = [str(min(days) - _MARGIN), str(max(days) + _MARGIN)]
    dates = {"type": "date", "tickformat": "%-d %b", "nticks": 5, "range": span}
    return plot([{"x": span, "y": [guide] * 2, **GUIDE}, points], dates, axis(title), 260, showlegend=False)
