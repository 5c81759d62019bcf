"""What a mapping leaves open about a table. Nothing is imported while there is a question."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ml.clinical.catalogue import VARIABLES, name_key
from ml.sources.tabular import numbers, times
from ml.sources.tabular.cells import Cells, UnclearError
from ml.sources.tabular.mapping import TableMapping, VariableMapping
from ml.sources.tabular.plausibility import as_numbers, likeliest_unit, share_possible
from ml.sources.tabular.reading_rows import rules_for, value_columns
from ml.sources.tabular.roles import REQUIRED, ROLES
from ml.sources.tabular.samples import Sample
from ml.sources.tabular.spelling import date_cells, number_cells
from ml.sources.tabular.suggest import holds_counts

# A stray word costs its own row. One that keeps coming is the site's vocabulary, and needs translating.
_STRAY_WORDS = 2
_VAGUE_DEATHS = {"death", "died", "dead", "deceased", "expired", "mortality", "outcome"}


@dataclass(frozen=True)
class Question:
    # The column, variable name or setting that it is about; empty for the table as a whole.
    about: str
    text: str
    # What to write in the mapping.
    fix: str


def open_questions(mapping: TableMapping, sample: Sample) -> list[Question]:
    if mapping.layout == "unused":
        return []
    cells = sample.cells(mapping)
    values = values_by_name(cells, sample.columns)
    questions = [*_about_fields(cells, sample), *_about_repeats(cells, sample), *_about_spelling(cells)]
    for name, rows in values.items():
        for rule in rules_for(mapping, name):
            questions += _about_variable(name, rule, rows, mapping)
    return list(dict.fromkeys(questions))


def doubts(mapping: TableMapping, sample: Sample) -> list[Question]:
    """Questions about a suggestion that a person settles just by choosing the mapping."""
    found, used = [], mapping.columns
    asks_death = mapping.layout in ("stays", "long", "wide") and "hospital_death" not in mapping.fields
    for position, name in enumerate(sample.columns, 1):
        if name in used:
            continue
        if asks_death and name_key(name) in _VAGUE_DEATHS:
            text = f"{sample.name}: '{name}' could mean death in hospital, in the ICU or at any time."
            fix = f'Set fields.hospital_death to "{name}" only if it is death in hospital.'
            found.append(Question(name, text, fix))
        elif (twin := name.removesuffix(f" #{position}")) in used:
            text = f"{sample.name} has more than one column called '{twin}'."
            found.append(Question(name, text, "Rename one, or say in a mapping which to use."))
    return found


def values_by_name(cells: Cells, columns: list[str]) -> dict[str, pl.DataFrame]:
    """For each name or column that holds values, its filled rows: `file`, `line`, `text` and `unit`."""
    rows = cells.rows.select("file", "line", unit=cells.text("value_unit"))
    if cells.mapping.layout == "long":
        rows = rows.with_columns(name=cells.written("variable"), text=cells.text("value")).drop_nulls("name")
        named = {str(name): part for (name,), part in rows.partition_by("name", as_dict=True).items()}
    else:
        named = {
            name: rows.with_columns(text=cells.without_missing(cells.rows[name].str.strip_chars()))
            for name in (value_columns(cells.mapping, columns) if cells.mapping.layout != "diagnoses" else ())
        }
    return {name: part.drop_nulls("text") for name, part in named.items()}


def _about_fields(cells: Cells, sample: Sample) -> Iterator[Question]:
    fields = cells.mapping.fields
    for role in REQUIRED[cells.mapping.layout]:
        if role not in fields:
            text = f"{sample.name}: no column is known to be the {ROLES[role].label.lower()}."
            yield Question("", text, f"Name it {role}, or set fields.{role} to its name.")
    if "code" in fields and "system" not in fields:
        text = f"{sample.name}: the codes could be ICD-9, ICD-10 or something else."
        yield Question(fields["code"].column or "", text, 'Set fields.system, such as {"constant": "icd10"}.')
    died, followed = fields.get("died_at"), fields.get("followed_until")
    if died and followed and died.column == followed.column and not died.only_if:
        text = f"{sample.name}: '{died.column}' is a time of death only for those who died."
        yield Question(died.column or "", text, "Set fields.died_at.only_if to the column that says who did.")
    for role, field in fields.items():
        column = field.column or ""
        if ROLES[role].kind == "time" and not field.counts and holds_counts(cells.text(role).drop_nulls()):
            text = f"{sample.name}: '{column}' holds numbers, not dates, and does not say what they count."
            fix = f'Set fields.{role}.counts to "minutes", "hours" or "days" after admission.'
            yield Question(column, text, "Give dates there." if role == "admitted_at" else fix)
        elif ROLES[role].kind == "choice":
            rows = cells.rows.select("file", "line", text=cells.text(role)).drop_nulls("text")
            strange = cells.rows.select("file", "line", text=cells.text(role)).filter(
                cells.choice(role).is_null()
            )
            if strange.height and (strange.height > _STRAY_WORDS or strange.height == rows.height):
                choices = ", ".join(filter(None, ROLES[role].choices))
                text = f"{_quote(strange)} under '{column}' is not one of {choices}."
                yield Question(column, text, f"Translate such words in fields.{role}.values.")


def _about_repeats(cells: Cells, sample: Sample) -> Iterator[Question]:
    """Timed values mistaken for one row per stay would all land on one hour, the later ones too."""
    mapping = cells.mapping
    if mapping.layout == "stays" and any(rule.variable for rule in mapping.variables):
        stay_ids = cells.text("stay_id").filter(
            cells.rows[sample.columns].select(pl.struct(pl.all()).is_first_distinct()).to_series()
        )
        if stay_ids.drop_nulls().is_duplicated().any():
            text = (
                f"{sample.name} has several rows for one stay, and no column is known to say when each was."
            )
            yield Question(
                "", text, 'Name that column time, or set layout to "wide" and fields.time to its name.'
            )


def _about_spelling(cells: Cells) -> Iterator[Question]:
    """A setting that the cells belie, as a reused mapping's may be, counts as unset."""
    mapping, dates, counts = cells.mapping, date_cells(cells), number_cells(cells)
    orders, marks = times.orders_shown(dates["text"], sure=True), numbers.marks_shown(counts["text"])
    trial = TableMapping(
        layout="unused",
        date_order=mapping.date_order if not orders or mapping.date_order in orders else None,
        decimal_mark=mapping.decimal_mark if not marks or mapping.decimal_mark in marks else None,
    )
    for rows, check in ((dates, Cells.check_date_order), (counts, Cells.check_decimal_mark)):
        try:
            check(Cells(rows, trial, cells.separator), rows["text"])
        except UnclearError as error:
            belied = " Other rows contradict the mapping." if getattr(mapping, error.setting) else ""
            yield Question(error.setting, error.question + belied, error.fix)


def _about_variable(
    name: str, rule: VariableMapping, rows: pl.DataFrame, mapping: TableMapping
) -> Iterator[Question]:
    if rule.is_site and rule.known_at is None:
        when = (
            "an hour after admission"
            if mapping.layout == "stays"
            else '"row_time" or an hour after admission'
        )
        text = f"'{name}' would become a model input, so it matters when its value is first known."
        yield Question(name, text, f"Set its known_at to {when}.")
    entry = VARIABLES.get(rule.variable or "")
    if entry is None or rule.unit or not entry.divisors or not rows["unit"].has_nulls():
        return
    # Zero is the same in every unit, and a cell may carry its own.
    bare = rows.filter(
        pl.col("unit").is_null(), pl.col("text").str.contains(r"^[<>=≤≥\s\d.,-]*[1-9][\d.,]*$")
    )
    values = as_numbers(bare["text"])
    if values.is_empty():
        return
    fit = {unit: share_possible(entry, unit, values) for unit in entry.accepted_units}
    assumed = sum(fit.get(unit, 0) for unit in entry.unlabelled or [entry.unit])
    if entry.needs_unit or (len(values) > _STRAY_WORDS and assumed < 0.5 < max(fit.values())):
        likely = likeliest_unit(entry, values)
        hint = f" (the values look like {likely})" if likely else ""
        text = f"{_quote(bare)} for {entry.label} has no unit and could be {' or '.join(fit)}{hint}."
        yield Question(name, text, f"Write the unit in the file, or set the unit of '{name}' in the mapping.")


def _quote(rows: pl.DataFrame) -> str:
    return f"{rows['file'][0]}, line {rows['line'][0]}: '{rows['text'][0][:40]}'"
