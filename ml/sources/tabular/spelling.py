"""How a delivery spells its dates and numbers, as far as its cells prove it."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import polars as pl

from ml.sources.tabular import numbers, times
from ml.sources.tabular.cells import Cells
from ml.sources.tabular.mapping import DateOrder, DecimalMark, TableMapping
from ml.sources.tabular.reading_rows import rules_for
from ml.sources.tabular.roles import ROLES
from ml.sources.tabular.samples import Sample

Setting = TypeVar("Setting", DateOrder, DecimalMark)


def date_cells(cells: Cells) -> pl.DataFrame:
    """The dates that begin with a day or a month, each once, with its place."""
    fields = cells.mapping.fields
    dated = (name for name, field in fields.items() if ROLES[name].kind == "time" and not field.counts)
    return _distinct(cells, map(cells.written, dated), r"^\d\d?\D")


def number_cells(cells: Cells) -> pl.DataFrame:
    """The numbers to be read that have a point or a comma, each once, with its place."""
    mapping = cells.mapping
    columns = [cells.written(name) for name, field in mapping.fields.items() if field.counts or name == "age"]
    if mapping.layout == "long":
        names = cells.written("variable")
        mapped = [
            name for name in names.drop_nulls().unique() if any(r.variable for r in rules_for(mapping, name))
        ]
        columns.append(cells.written("value").set(~names.is_in(mapped).fill_null(False), None))
    else:
        columns += [cells.rows[rule.source].str.strip_chars() for rule in mapping.variables if rule.variable]
    return _distinct(cells, columns, r"[.,]")


def settle_spelling(tables: Sequence[TableMapping], samples: Sequence[Sample]) -> None:
    """Sets the date order and decimal mark that a table's own cells prove, or else its companions'."""
    cells = [sample.cells(table) for table, sample in zip(tables, samples, strict=True)]
    orders = [times.orders_shown(date_cells(each)["text"]) for each in cells]
    marks = [numbers.marks_shown(number_cells(each)["text"]) for each in cells]
    for own, order, mark in zip(cells, orders, marks, strict=True):
        alike = [shown for shown, other in zip(marks, cells, strict=True) if other.separator == own.separator]
        if (table := own.mapping).layout != "unused":
            table.date_order = table.date_order or _only(order or set().union(*orders))
            table.decimal_mark = table.decimal_mark or _only(mark or set().union(*alike))


def _distinct(cells: Cells, columns: Iterable[pl.Series], pattern: str) -> pl.DataFrame:
    places = cells.rows.select("file", "line", "problem")
    found = [places.with_columns(text=text).filter(text.str.contains(pattern)) for text in columns]
    rows = pl.concat([places.clear().with_columns(text=pl.lit(None, pl.String)), *found])
    return rows.unique("text", keep="first", maintain_order=True).sort("line", maintain_order=True)


def _only(shown: set[Setting]) -> Setting | None:
    return next(iter(shown)) if len(shown) == 1 else None
