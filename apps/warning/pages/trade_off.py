"""What each alert budget would catch and cost, beside the classic scores."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef

from apps.accounts.models import Unit
from apps.patients.models import Dataset
from apps.registry.models import ModelVersion
from apps.warning.budgets import measured, threshold_for
from ml.hourly.text import HEADINGS, cells
from ml.hourly.tradeoff import Figures, point_within

_SYMBOLS = {"sirs": "square-open", "qsofa": "diamond-open", "news2": "triangle-up-open"}
_BUDGETS = (2, 5, 10, 15, 20, 30, 40, 50, 60, 80)


@dataclass(frozen=True)
class Row:
    label: str
    figures: Figures
    is_in_use: bool = False

    @property
    def cells(self) -> list[str]:
        return cells(self.figures)


class TradeOffPage:
    headings = HEADINGS

    def __init__(self, unit: Unit, version: ModelVersion) -> None:
        self.unit, self.version = unit, version
        self.budget = getattr(unit, "alert_budget", None)
        self.own, self.latest = measured(unit, version), unit.trade_offs.filter(model=version).first()
        with_stays = Dataset.objects.filter(Exists(unit.stays.filter(dataset=OuterRef("pk"))))
        self.datasets = sorted(with_stays, key=lambda dataset: dataset.kind != settings.WARD)
        found = self.own.result if self.own else version.card["details"]
        self.points, self.comparators = found["curve"], found["comparators"]
        self.threshold = threshold_for(unit, version, version.card)
        self.in_use = found.get("in_use", {})
        if self.in_use.get("threshold") != self.threshold:
            rising = [point | {"threshold": -point["threshold"]} for point in self.points]
            self.in_use = point_within(rising, {"threshold": -self.threshold}) | {"threshold": self.threshold}

    @property
    def row_groups(self) -> list[list[Row]]:
        """The model at some budgets, then the classic scores."""
        offered = [b for b in _BUDGETS if self.points[0]["episodes"] <= b <= self.points[-1]["episodes"]]
        points = [self.in_use, *(point_within(self.points, {"episodes": budget}) for budget in offered)]
        distinct = {round(point["episodes"], 1): point for point in reversed(points)}
        rows = [
            Row(f"Risk ≥ {point['threshold']:.2%}", point, point is self.in_use)
            for _, point in sorted(distinct.items())
        ]
        return [rows, [Row(rival["label"], rival) for rival in self.comparators]]

    @property
    def chart(self) -> dict[str, Any] | None:
        if self.in_use["caught"] is None:
            return None

        def trace(name: str, points: list[Figures], **style: Any) -> dict[str, Any]:
            places = {"x": [p["episodes"] for p in points], "y": [p["caught"] for p in points]}
            return {"name": name, "cliponaxis": False, **places, **style}

        def mark(name: str, point: Figures, colour: str, symbol: str) -> dict[str, Any]:
            return trace(
                name, [point], mode="markers", marker={"size": 11, "color": colour, "symbol": symbol}
            )

        return {
            "data": [
                trace("Model", self.points, mode="lines"),
                mark("In use", self.in_use, "var(--series-1)", "circle"),
                *(
                    mark(rival["label"], rival, "var(--ink)", _SYMBOLS[rival["key"]])
                    for rival in self.comparators
                ),
            ],
            "layout": {
                "height": 320,
                "xaxis": {
                    "title": {"text": "Alerts per 100 patient-days"},
                    "rangemode": "tozero",
                    "hoverformat": ".1f",
                },
                "yaxis": {
                    "title": {"text": "Septic patients caught"},
                    "range": [0, 1.05],
                    "tickformat": ".0%",
                },
            },
        }
