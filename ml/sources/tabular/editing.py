"""One change at a time to a mapping, as a person makes them. What a change does not concern is kept."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast, get_args

from ml.clinical.catalogue import SITE_PREFIX
from ml.errors import InputError
from ml.sources.tabular.mapping import (
    MAX_CATEGORIES,
    FieldMapping,
    Mapping,
    TableMapping,
    VariableMapping,
    parse_mapping,
)
from ml.sources.tabular.names import pressure_pair, variables_named
from ml.sources.tabular.roles import ROLES, Layout
from ml.sources.tabular.samples import Sample
from ml.sources.tabular.spelling import settle_spelling
from ml.sources.tabular.suggest import field_for, suggest_table

# The value of a translation that stands for "unknown".
UNKNOWN = "?"


class Change(NamedTuple):
    setting: str
    value: str
    # The column, variable name or field that the setting belongs to, and for a translation the word.
    subject: str = ""
    word: str = ""


def changed(mapping: Mapping, samples: Sequence[Sample], position: int, change: Change) -> Mapping:
    """The mapping, which has one table for each sample, after a change to one of those tables."""
    mapping, sample = mapping.model_copy(deep=True), samples[position]
    if change.setting == "layout" and change.value in get_args(Layout):
        mapping.tables[position] = suggest_table(sample, cast(Layout, change.value), samples)
    else:
        _apply(mapping.tables[position], sample, change)
    # Settings arrive as text; validating them again gives them their types, or says what is wrong.
    mapping = parse_mapping(mapping.model_dump(warnings=False))
    if change.setting not in ("date_order", "decimal_mark"):
        settle_spelling(mapping.tables, samples)
    return mapping


def _apply(table: TableMapping, sample: Sample, change: Change) -> None:
    setting, value, subject, word = change
    field = table.fields.get(subject)
    if setting in ("date_order", "decimal_mark", "time_zone", "hour"):
        setattr(table, setting, value or TableMapping.model_fields[setting].default)
    elif setting == "missing":
        table.missing = value.split()
    elif setting == "filter_column" and value in ("", *sample.columns):
        table.keep_rows = {value: commonest_words(sample, value)[:1]} if value else {}
    elif setting == "filter_word" and subject in table.keep_rows:
        others = [kept for kept in table.keep_rows[subject] if kept != word]
        table.keep_rows[subject] = [*others, word] if value else others
    elif setting == "system":
        table.fields.pop("system", None)
        table.fields |= {"system": FieldMapping(constant=value)} if value else {}
    elif setting == "column" and subject in sample.columns:
        _use_column(table, sample, subject, value)
    elif setting == "name":
        _measure(table, sample, subject, value)
    elif setting == "counts" and field:
        unit, plus, _ = value.partition("+")
        for same in (other for other in table.fields.values() if other.column == field.column):
            same.counts, same.add, same.before_admission = cast(Any, unit or None), float(bool(plus)), False
    elif setting == "died_if" and field and value in ("", *sample.columns):
        deaths = (
            [w for w in commonest_words(sample, value) if ROLES["hospital_death"].choice(w) == "yes"]
            if value
            else []
        )
        field.only_if = {value: deaths} if deaths else {}
    elif setting == "field_word" and field:
        _translate(field.values, word, value)
    elif setting in ("unit", "known_at", "word"):
        for rule in _own_rules(table, subject):
            if setting == "word":
                _translate(rule.values, word, value)
            else:
                setattr(rule, setting, value or None)
    else:
        raise InputError("That choice no longer applies; check the mapping as it now stands.")


def commonest_words(sample: Sample, column: str) -> list[str]:
    return sample.filled(column).alias("word").value_counts(sort=True)["word"].to_list()


def _translate(values: dict[str, Any], word: str, meaning: str) -> None:
    values.pop(word, None)
    if meaning:
        values[word] = None if meaning == UNKNOWN else meaning


def _own_rules(table: TableMapping, name: str) -> list[VariableMapping]:
    """The mapping's rules for a name, first writing down any that were only implied by the catalogue."""
    if not any(rule.source.casefold() == name.casefold() for rule in table.variables):
        table.variables += [rule.model_copy(deep=True) for rule in variables_named(name)]
    return [rule for rule in table.variables if rule.source.casefold() == name.casefold()]


def _use_column(table: TableMapping, sample: Sample, column: str, use: str) -> None:
    key = column.casefold()
    table.fields = {role: f for role, f in table.fields.items() if (f.column or "").casefold() != key}
    for field in table.fields.values():
        if (field.clock_column or "").casefold() == key:
            field.clock_column = None
    kind, _, role = use.partition(":")
    if table.layout != "long":
        _measure(table, sample, column, "" if kind in ("field", "clock", "survival") else use)
    if kind == "field" and role in ROLES:
        table.fields[role] = field_for(sample, role, column)
    elif kind == "survival":
        table.fields |= {role: field_for(sample, role, column) for role in ("died_at", "followed_until")}
    elif kind == "clock" and role in table.fields:
        table.fields[role].clock_column = column


def _measure(table: TableMapping, sample: Sample, name: str, use: str) -> None:
    table.variables = [rule for rule in table.variables if rule.source.casefold() != name.casefold()]
    kind, _, variable = use.partition(":")
    site_name = SITE_PREFIX + name.removeprefix(SITE_PREFIX)[:60]
    rule = VariableMapping(source=name, variable=None)
    if kind == "variable":
        named = (known.unit for known in variables_named(name) if known.variable == variable)
        rule.variable, rule.unit = variable, next(named, None)
    elif kind == "site":
        rule.variable = site_name
    elif kind == "categories" and name in sample.columns:
        rule.variable, rule.categories = site_name, sorted(commonest_words(sample, name))
        if len(rule.categories) > MAX_CATEGORIES:
            raise InputError(f"'{name}' has over {MAX_CATEGORIES} different values, too many for categories.")
    if kind == "pair":
        table.variables += pressure_pair(name)
    elif rule.variable or table.layout == "long":
        table.variables.append(rule)
