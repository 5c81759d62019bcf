"""Readings from a mapped table: one for each row of a long table, or each filled cell of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ml.sources.tabular.cells import Cells, translate
from ml.sources.tabular.mapping import TableMapping, VariableMapping
from ml.sources.tabular.names import variables_named
from ml.sources.tabular.stay_rows import admission_times
from ml.sources.tabular.times import duration

_WITH_UNIT = r"^([<>=≤≥ ]*-?\d*\.?\d+)\s*((?:[%°µμ]|/?[A-Za-z]).*)$"
_RULES = pl.Schema(
    {
        "source_name": pl.String,
        "rule": pl.UInt32,
        "variable": pl.String,
        "rule_unit": pl.String,
        "hour": pl.Float64,
    }
)


def rules_for(mapping: TableMapping, name: str) -> Sequence[VariableMapping]:
    """What the mapping says about a name. A long table's other names are looked up in the catalogue."""
    key = name.casefold()
    listed = [rule for rule in mapping.variables if rule.source.casefold() == key]
    exact = [rule for rule in listed if rule.source == name]
    return exact or listed or (variables_named(name) if mapping.layout == "long" else ())


def value_columns(mapping: TableMapping, columns: Sequence[str]) -> list[str]:
    """The columns of a wide or one-row-per-stay table that hold values, mapped or not."""
    spoken_for = {name.casefold() for name in (*mapping.field_columns, *mapping.keep_rows)}
    return [name for name in columns if rules_for(mapping, name) or name.casefold() not in spoken_for]


def reading_rows(cells: Cells, columns: Sequence[str], stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """READINGS from one batch, whose table has these `columns`."""
    mapping, rows = cells.mapping, _placed(cells, stays)
    if mapping.layout == "long":
        names = cells.written("variable")
        nameless = cells.constant("No variable name").set(names.is_not_null(), None)
        yield _apply_rules(
            cells,
            rows.with_columns(
                pl.col("problem").fill_null(nameless),
                source_name=names,
                text=cells.written("value"),
                unit=cells.text("value_unit"),
                measurement_id=cells.identifier("measurement_id"),
            ),
        )
        return
    readable = cells.rows["problem"].is_null()
    if mapping.layout == "wide" and not readable.all():
        yield rows.filter(~readable).with_columns(variable=pl.lit(None, pl.String))
    pieces = []
    for name in value_columns(mapping, columns):
        text = cells.rows[name].str.strip_chars()
        filled = readable & text.is_not_null()
        pieces.append(rows.filter(filled).with_columns(source_name=pl.lit(name), text=text.filter(filled)))
    if pieces:
        values = _apply_rules(
            cells, pl.concat(pieces, rechunk=True).with_columns(unit=pl.lit(None, pl.String))
        )
        yield values.filter(pl.col("value").is_not_null() | pl.col("text").is_not_null())


def _placed(cells: Cells, stays: pl.DataFrame) -> pl.DataFrame:
    """Whose each row is, and when."""
    stay_ids = cells.identifier("stay_id")
    admitted_at = admission_times(stay_ids, stays)
    rows = cells.rows.select(
        "file", "line", stay_id=stay_ids, admitted_at=admitted_at, problem=cells.rows["problem"]
    )
    if cells.mapping.layout == "stays":
        time = pl.col("admitted_at") + duration(pl.lit(cells.mapping.hour * 3600.0))
        return rows.with_columns(time=time, available_at=time)
    taken = cells.time("time", admitted_at)
    rows = rows.with_columns(
        taken["time"], pl.col("problem").fill_null(taken["problem"]), available_at=cells.known_by(taken)
    )
    if "available_at" not in cells.mapping.fields:
        return rows
    available = cells.time("available_at", admitted_at)
    return rows.with_columns(
        pl.col("problem").fill_null(available["problem"]),
        available_at=cells.known_by(available).fill_null(rows["available_at"]),
    )


def _each_category(rule: VariableMapping) -> list[VariableMapping]:
    return [
        rule.model_copy(update={"variable": name, "values": {category: 1}, "otherwise": 0})
        for category, name in zip(rule.categories, rule.variables, strict=False)
    ] or [rule]


def _apply_rules(cells: Cells, rows: pl.DataFrame) -> pl.DataFrame:
    named = [
        (name, rule)
        for name in rows["source_name"].drop_nulls().unique().sort()
        for listed in rules_for(cells.mapping, name)
        for rule in _each_category(listed)
    ]
    table = [
        (name, number, rule.variable, rule.unit, None if rule.known_at == "row_time" else rule.known_at)
        for number, (name, rule) in enumerate(named)
    ]
    rules = pl.DataFrame(table, _RULES, orient="row")
    rows = rows.join(rules, on="source_name", how="left", maintain_order="left_right")

    text = cells.without_missing(rows["text"])
    for number, (_, rule) in enumerate(named):
        if rule.values or rule.otherwise is not None or rule.part:
            places = (rows["rule"] == number).arg_true()
            text = text.scatter(places, _rewritten(rule, rows["text"].gather(places), text.gather(places)))
    rows = _with_numbers(cells, rows.with_columns(text=text))

    if rules["hour"].is_not_null().any():
        stated = pl.col("admitted_at") + duration(pl.col("hour") * 3600)
        rows = rows.with_columns(available_at=pl.coalesce(stated, "available_at"))
        if cells.mapping.layout == "stays":
            rows = rows.with_columns(time="available_at")
    return rows.with_columns(pl.col("unit").fill_null(pl.col("rule_unit")))


def _rewritten(rule: VariableMapping, written: pl.Series, present: pl.Series) -> pl.Series:
    if rule.part:
        part = present.str.extract(r"^(\d+)\s*/\s*(\d+)(?:\s*\(\d+\))?(?:\s*mmHg)?$", rule.part)
        return part.fill_null("not a pair: " + present)
    if rule.otherwise is not None:
        present = present.set(present.is_not_null(), str(rule.otherwise))
    return translate(written, rule.values, present)


def _with_numbers(cells: Cells, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `value`, leaving `text` only where it is no plain number, and takes a unit written after one."""
    mapped = rows["variable"].is_not_null()
    text = replace(cells, rows=rows).plain_numbers(rows["text"].set(~mapped, None))
    value, unit = text.cast(pl.Float64, strict=False), rows["unit"]
    text = text.set(value.is_not_null(), None)
    if text.is_not_null().any():
        number, suffix = text.str.extract_groups(_WITH_UNIT).struct.unnest()
        # A site variable has no units to check a suffix against.
        splits = suffix.is_not_null() & ~rows["variable"].str.contains(":").fill_null(True)
        text, unit = number.zip_with(splits, text), suffix.zip_with(splits, unit)
    return rows.with_columns(value=value, unit=unit, text=text.zip_with(mapped, rows["text"]))
