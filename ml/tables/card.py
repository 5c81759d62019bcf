"""A table in words. The page, the printed card, the exports and the patient's sheet all read these lines."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ml.clinical.bands import MISSING, Bands
from ml.clinical.catalogue import STAY_FACTS, VARIABLES, Variable, variable
from ml.features.engine import Feature
from ml.tables.table import Table

_STATISTICS = {"min": "lowest", "max": "highest", "last": "latest", "total": "total"}
_ORDER = {name: place for place, name in enumerate([*STAY_FACTS, *VARIABLES])}


def possible_range(feature: Feature) -> tuple[float, float]:
    low, high = variable(feature.variable).limits
    # The catalogue's limits are for a single entry, and its oldest age stands for all those above.
    return (low, math.inf) if feature.statistic == "total" or feature.variable == "age" else (low, high)


@dataclass(frozen=True)
class Line:
    feature: Feature
    bands: Bands

    @property
    def variable(self) -> Variable:
        return variable(self.feature.variable)

    @property
    def when(self) -> str:
        if not self.is_measurement or self.variable.kind == "flag":
            return ""
        return f"{_STATISTICS[self.feature.statistic]} in {self.feature.hours:g} h"

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.variable.label, self.when]))

    @property
    def detail(self) -> str:
        return ", ".join(filter(None, [self.when, self.variable.unit]))

    @property
    def is_measurement(self) -> bool:
        return self.feature.variable not in STAY_FACTS

    @property
    def limits(self) -> list[float | None]:
        return [limit if math.isfinite(limit) else None for limit in possible_range(self.feature)]

    @property
    def levels(self) -> tuple[str, ...]:
        """The names of the values 0, 1, 2..., if they have names."""
        return ("no", "yes") if self.variable.kind == "flag" else self.variable.levels

    @property
    def cells(self) -> list[tuple[str, int]]:
        """Each band's label and points, from low values to high."""
        labels = self.bands.labels
        if self.levels:
            band = self.bands.band(np.arange(len(self.levels))).tolist()
            named = list(zip(self.levels, band, strict=True))
            labels = [", ".join(n for n, b in named if b == place) or "–" for place in range(len(labels))]
        return list(zip(labels, self.bands.points, strict=True))

    def reading(self, value: np.float32) -> str:
        """With as many decimals as it takes to show why the value is in its band: 1.96 is not 2.0."""
        if self.levels:
            return self.variable.format(float(value))
        rounded = (f"{value:z.{decimals}f}" for decimals in range(self.variable.decimals, 9))
        band = self.bands.band(value)
        return next((text for text in rounded if self.bands.band(np.float32(text)) == band), str(value))


def lines(table: Table) -> list[Line]:
    """In the catalogue's order, which is that of a chart."""
    return sorted(
        (Line(*item) for item in table.items.items()),
        key=lambda line: (_ORDER.get(line.feature.variable, len(_ORDER)), line.feature.name),
    )


def grid(table: Table) -> dict[str, Any]:
    """APACHE's layout: a column for each number of points, high values left of 0 and low values right."""
    placed = []
    for line in lines(table):
        centre = line.bands.points.index(0)
        cells: dict[int, list[str]] = {}
        for place, (label, points) in enumerate(line.cells):
            cells.setdefault(-points if place > centre else points, []).append(label)
        placed.append((line, cells))
    columns = sorted({column for _, cells in placed for column in cells})
    return {
        "points": [abs(column) for column in columns],
        "high": columns.index(0),
        "low": len(columns) - columns.index(0) - 1,
        "rows": [
            {"line": line, "cells": [(abs(column), cells.get(column, [])) for column in columns]}
            for line, cells in placed
        ],
    }


def risk_text(risk: float) -> str:
    """Whole percentages are all the precision a table has, and none is 0 or 100."""
    return "<1%" if risk < 0.01 else ">95%" if risk > 0.95 else f"{risk:.0%}"


def risk_texts(table: Table) -> list[str]:
    """For every total from 0 up."""
    return [risk_text(risk) for risk in table.scorer.risk_by_total()]


def risk_ladder(table: Table) -> list[tuple[str, str]]:
    """Totals, or runs of totals, with their risk."""
    ladder = []
    for risk, run in groupby(enumerate(risk_texts(table)), key=lambda pair: pair[1]):
        first, *rest = (total for total, _ in run)
        ladder.append((f"{first}–{rest[-1]}" if rest else str(first), risk))
    return ladder


def sheet(table: Table, inputs: Mapping[str, float | None]) -> dict[str, Any]:
    """One patient's bands marked and summed, in the shape of `ml.clinical.scores.sheet`."""
    items = [_item(line, inputs[line.feature.name]) for line in lines(table)]
    return {"label": "Score table", "items": items, "total": sum(item["points"] for item in items)}


def _item(line: Line, stored: float | None) -> dict[str, Any]:
    value = np.float32(np.nan if stored is None else stored)
    band, cells = int(line.bands.band(value)), line.cells
    is_missing = band == MISSING
    shown = {
        "label": line.variable.label,
        "unit": line.variable.unit,
        "when": line.when,
        "bands": [*cells, ("missing", line.bands.missing)] if is_missing else cells,
        "band": len(cells) if is_missing else band,
        "reading": "" if is_missing else line.reading(value),
    }
    return {
        "label": line.variable.label,
        "points": int(line.bands.score(value)),
        "missing": is_missing,
        "lines": [shown],
    }
