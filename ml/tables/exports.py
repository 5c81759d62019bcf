"""A table for other software: everything needed to score a patient without icuweb."""

from dataclasses import asdict
from typing import Any

import polars as pl

from ml.spreadsheets import inert
from ml.tables.card import lines
from ml.tables.table import Table

_BAND_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("item", "variable", "unit", "band"), pl.String),
        **dict.fromkeys(("above", "at_least", "below", "at_most"), pl.Float64),
        "points": pl.Int64,
    }
)


def document(table: Table) -> dict[str, Any]:
    items = [
        {"label": line.title, "unit": line.variable.unit, **asdict(line.feature), **line.bands.to_json()}
        for line in lines(table)
    ]
    return {
        "items": items,
        "requirements": asdict(table.requirements),
        "slope": table.scorer.slope,
        "intercept": table.scorer.intercept,
        "risk_by_total": table.scorer.risk_by_total().tolist(),
    }


def bands_csv(table: Table) -> str:
    rows = []
    for line in lines(table):
        item = {"item": line.title, "variable": line.feature.variable, "unit": line.variable.unit}
        lower = [{}, *({"above" if e.inclusive else "at_least": e.value} for e in line.bands.edges)]
        upper = [*({"at_most" if e.inclusive else "below": e.value} for e in line.bands.edges), {}]
        for (label, points), low, high in zip(line.cells, lower, upper, strict=True):
            rows.append({**item, "band": label, **low, **high, "points": points})
        rows.append({**item, "band": "missing", "points": line.bands.missing})
    return inert(pl.DataFrame(rows, _BAND_COLUMNS)).write_csv()


def risks_csv(table: Table) -> str:
    return pl.DataFrame({"risk": table.scorer.risk_by_total()}).with_row_index("total").write_csv()
