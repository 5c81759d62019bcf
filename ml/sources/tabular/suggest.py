"""Proposing a mapping from names and values. What could be wrong is left open, to become a question."""

from collections.abc import Iterable, Sequence

import polars as pl

from ml.clinical.catalogue import VARIABLES, name_key
from ml.sources.tabular import times
from ml.sources.tabular.mapping import (
    FieldMapping,
    Mapping,
    TableMapping,
    VariableMapping,
)
from ml.sources.tabular.names import is_familiar, role_rank, time_unit_in, variables_named
from ml.sources.tabular.plausibility import as_numbers, share_possible
from ml.sources.tabular.roles import ROLES, STAY_ROLES, Layout, roles_of
from ml.sources.tabular.samples import Sample
from ml.sources.tabular.spelling import settle_spelling

_HHMM = r"^([01]\d|2[0-3])[0-5]\d$"


def suggest(samples: Sequence[Sample]) -> Mapping:
    """A mapping with one table for each sample."""
    layouts = [layout_of(sample.columns) for sample in samples]
    tables = [suggest_table(sample, layout, samples) for sample, layout in zip(samples, layouts, strict=True)]
    if any("admitted_at" in table.fields and table.layout == "stays" for table in tables):
        for table in tables:
            if table.layout in ("long", "wide"):
                table.fields = {name: field for name, field in table.fields.items() if name not in STAY_ROLES}
    if any(table.layout in ("long", "wide") for table in tables):
        # Beside timed values, a column such as `dialysis` may sum up the whole stay, and so tell the future.
        for table in tables:
            if table.layout == "stays":
                table.variables = []
    settle_spelling(tables, samples)
    return Mapping(version=1, tables=tables)


def suggest_table(sample: Sample, layout: Layout, samples: Sequence[Sample]) -> TableMapping:
    table = TableMapping(layout=layout, header=sample.columns)
    if layout == "unused":
        return table
    if stay_id := _stay_identifier(sample, samples):
        table.fields["stay_id"] = FieldMapping(column=stay_id)
    for role in roles_of(layout)[1:]:
        # Beside timed values, `name` is more likely the test's, and a bed changes from row to row.
        if role in ("name", "bed") and layout != "stays":
            continue
        free = [name for name in sample.columns if name not in table.field_columns]
        if field := _field(sample, role, free):
            table.fields[role] = field
    if "code" in table.fields and "system" not in table.fields:
        named = name_key(table.fields["code"].column or "")
        if system := next((system for system in ("icd9", "icd10") if system in named), None):
            table.fields["system"] = FieldMapping(constant=system)
    if layout == "long" and "variable" in table.fields:
        names = sample.cells(table).written("variable").drop_nulls().unique(maintain_order=True)
        table.variables = [rule for name in names for rule in variables_named(name)]
    elif layout in ("stays", "wide"):
        free = [name for name in sample.columns if name not in table.field_columns]
        rules = (rule for name in free for rule in variables_named(name))
        table.variables = [
            _with_unit_row(rule, sample, stay_id) for rule in rules if _values_fit(rule, sample)
        ]
    return table


def field_for(sample: Sample, role: str, column: str) -> FieldMapping:
    """A column in a role, counting from admission if it holds numbers and its name says of what."""
    field = FieldMapping(column=column)
    if ROLES[role].kind != "time" or role == "admitted_at":
        return field
    text, unit = sample.filled(column), time_unit_in(column)[0]
    counted = as_numbers(text)
    if holds_counts(text) or (unit in ("minutes", "seconds") and len(counted) and (counted < 1e8).all()):
        field.counts = unit
        # Hour 0 of an hourly table covers the first hour, so it is known only at hour 1.
        if (
            role == "time"
            and unit in ("hours", "days")
            and len(counted)
            and (counted == counted.round()).all()
        ):
            field.add = 1
    return field


def holds_counts(text: pl.Series) -> bool:
    """Whether a column of times has numbers, or hours and minutes, that are not dates in disguise."""
    head = text.head(1000)
    counted = as_numbers(head.str.replace(times.ELAPSED, "$2"))
    is_date = counted.is_between(*times.EXCEL_DAYS) | (counted > 19_000_000)
    return 2 * len(counted) > len(head) and 10 * is_date.sum() < 9 * len(counted)


def _candidates(role: str, columns: Iterable[str]) -> list[str]:
    ranks = {name: rank for name in columns if (rank := role_rank(role, name)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def layout_of(columns: Sequence[str]) -> Layout:
    def has(role: str) -> bool:
        return bool(_candidates(role, columns))

    identified = has("stay_id") or has("admission_id") or has("patient_id")
    measured = sum(bool(variables_named(name)) for name in columns)
    if has("value") and (has("time") or identified):
        return "long"
    if has("variable") and has("time") and not measured:
        return "long"
    if has("code") and identified and not measured and not has("admitted_at") and not has("age"):
        return "diagnoses"
    if has("time") and (measured or (identified and not has("admitted_at"))):
        return "wide"
    familiar = sum(map(is_familiar, columns)) + ("id" in map(name_key, columns))
    return "stays" if identified or has("admitted_at") or familiar > 1 else "unused"


def _stay_identifier(sample: Sample, samples: Sequence[Sample]) -> str | None:
    """A patient's or admission's identifier stands for the stay's only if no table has a better one."""
    for role in ("stay_id", "admission_id", "patient_id"):
        if any(_candidates(role, other.columns) for other in samples):
            return next(iter(_candidates(role, sample.columns)), None)
    return next((name for name in sample.columns if name_key(name) == "id"), None)


def _field(sample: Sample, role: str, columns: Sequence[str]) -> FieldMapping | None:
    candidates = _candidates(role, columns)
    if not candidates or ROLES[role].kind != "time":
        return FieldMapping(column=candidates[0]) if candidates else None
    heads = {name: sample.filled(name).head(1000) for name in candidates}
    clocks = [name for name, text in heads.items() if len(text) and times.is_clock(text).all()]
    if any(len(text) and not holds_counts(text) for name, text in heads.items() if name not in clocks):
        clocks += [name for name, text in heads.items() if len(text) and text.str.contains(_HHMM).all()]
    dates = [name for name in candidates if name not in clocks]
    if not dates:
        return field_for(sample, role, clocks[0])
    field = field_for(sample, role, dates[0])
    if role not in ("time", "admitted_at") and not field.counts and name_key(dates[0]) != name_key(role):
        # A 0/1 column called `discharged`, or a length of stay in who knows what unit.
        is_time = not holds_counts(heads[dates[0]]) and heads[dates[0]].str.contains(r"\d").any()
        if not is_time:
            return None
    if clocks and not field.counts:
        field.clock_column = clocks[0]
    return field


def _with_unit_row(rule: VariableMapping, sample: Sample, stay_id: str | None) -> VariableMapping:
    """Some tables give their units in a row of their own, under the header."""
    first = sample.rows.row(0, named=True) if sample.rows.height else {}
    written = (first.get(rule.source) or "").strip("()[] ")
    if (
        rule.unit
        or not written
        or first.get(stay_id or "")
        or not VARIABLES[rule.variable or ""].scales(written)
    ):
        return rule
    return rule.model_copy(update={"unit": written})


def _values_fit(rule: VariableMapping, sample: Sample) -> bool:
    """Short names mislead: `ca` is as often cancer as calcium."""
    if rule.is_site or rule.variable is None:
        return False
    entry, text = VARIABLES[rule.variable], sample.filled(rule.source).head(2000)
    if rule.part:
        return text.str.contains("/", literal=True).any()
    if rule.unit or text.is_empty() or name_key(rule.source) in (name_key(entry.name), name_key(entry.label)):
        return True
    if entry.kind == "flag" or entry.levels:
        return text.n_unique() <= 10
    values = as_numbers(text)
    is_flag = len(values) > 10 and values.is_in([0.0, 1.0]).all()
    fits = any(share_possible(entry, unit, values) >= 0.5 for unit in entry.accepted_units)
    return 2 * len(values) > len(text) and fits and not is_flag
