"""From files to a reader of their tables, or to a refusal that says what is unclear."""

from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

from ml.errors import InputError
from ml.sources.files import SourceFile
from ml.sources.tabular.mapping import Mapping, header_key
from ml.sources.tabular.matching import known_mapping, misfit, table_mapping_for
from ml.sources.tabular.questions import Question, doubts, open_questions
from ml.sources.tabular.samples import Sample, group_alike, take_sample, with_every_name
from ml.sources.tabular.source import MappedTables, TabularSource
from ml.sources.tabular.spelling import settle_spelling
from ml.sources.tabular.suggest import suggest
from ml.sources.tabular.tables import Table, tables_in

_FORMAT = "Tables"


class OpenQuestionsError(InputError):
    def __init__(self, questions: Sequence[Question]) -> None:
        self.first = first = questions[0]
        more = f" and lists all {len(questions)} questions" if len(questions) > 1 else ""
        super().__init__(f"{first.text} {first.fix} (`icuweb mapping PATH` prints one to edit{more}.)")


@dataclass(frozen=True)
class Suggestion:
    """A mapping with one table for each sample."""

    mapping: Mapping
    samples: list[Sample]
    # The files that hold tables.
    file_names: Set[str] = frozenset()

    def questions(self) -> list[Question]:
        pairs = zip(self.mapping.tables, self.samples, strict=True)
        return [question for pair in pairs for question in (*open_questions(*pair), *doubts(*pair))]


def suggest_mapping(files: Sequence[SourceFile], saved: Sequence[Mapping] = ()) -> Suggestion:
    """The mapping to offer for these files. Long tables are read to the end, to find every name in them."""
    groups = group_alike(_tables(files))
    names = {table.file.name for group in groups for table in group}
    samples = [take_sample(group) for group in groups]
    known = known_mapping([sample.columns for sample in samples], saved)
    first = applied_to(known, samples) if known else suggest(samples)
    for position, table in enumerate(first.tables):
        if table.layout == "long" and "variable" in table.fields:
            keys = header_key(
                table.fields[role].column or "" for role in ("variable", "value_unit") if role in table.fields
            )
            columns = [name for name in samples[position].columns if name.casefold() in keys]
            if columns:
                samples[position] = with_every_name(samples[position], groups[position], columns)
    return Suggestion(first if known else suggest(samples), samples, names)


def applied_to(mapping: Mapping, samples: Sequence[Sample]) -> Mapping:
    """The mapping with one table for each sample, and with any spelling that it leaves open settled."""
    tables = []
    for sample in samples:
        table = table_mapping_for(mapping, sample.name, sample.columns)
        tables.append(table.model_copy(update={"header": sample.columns}, deep=True))
    if all(table.layout == "unused" for table in tables):
        raise misfit(mapping, samples[0].name, samples[0].columns)
    settle_spelling(tables, samples)
    return mapping.model_copy(update={"tables": tables})


def tabular_source(
    files: Sequence[SourceFile], mapping: Mapping | None, saved: Sequence[Mapping], time_zone: str
) -> TabularSource:
    tables = _tables(files)
    mapping = mapping or known_mapping([table.columns for table in tables], saved)
    groups = _grouped_by(mapping, tables) if mapping else group_alike(tables)
    samples = [take_sample(group) for group in groups]
    if mapping:
        mapping = applied_to(mapping, samples)
        questions = [q for pair in zip(mapping.tables, samples, strict=True) for q in open_questions(*pair)]
    else:
        mapping = suggest(samples)
        questions = Suggestion(mapping, samples).questions()
    if all(table.layout == "unused" for table in mapping.tables):
        raise InputError(
            f"No column of {samples[0].name} is known to be the stay identifier; name it stay_id, "
            "or describe the table in a mapping (`icuweb mapping` starts one)."
        )
    if questions:
        raise OpenQuestionsError(questions)
    mapped = [MappedTables(*pair) for pair in zip(mapping.tables, groups, strict=True)]
    return TabularSource(mapping.name or _FORMAT, mapped, time_zone)


def accompanying_source(
    files: Sequence[SourceFile], saved: Sequence[Mapping], time_zone: str
) -> TabularSource | None:
    """Among the files that a native reader leaves, the tables of values that have a known mapping."""
    mapped = []
    tables: list[Table] = []
    for file in files:
        # A stray file is reported as unused; it is no reason to refuse the export.
        with suppress(InputError):
            tables += tables_in([file])
    for group in group_alike(tables):
        mapping = known_mapping([group[0].columns], saved)
        table = mapping and table_mapping_for(mapping, group[0].name, group[0].columns)
        if table and table.layout in ("long", "wide") and not table.describes_stays:
            mapped.append(MappedTables(table, group))
    return TabularSource(_FORMAT.lower(), mapped, time_zone) if mapped else None


def _tables(files: Sequence[SourceFile]) -> list[Table]:
    if tables := tables_in(files):
        return tables
    if not files:
        raise InputError("There are no files here; check that the folder or archive is not empty.")
    what = f"{files[0].name} is not" if len(files) == 1 else f"None of these {len(files):,} files is"
    raise InputError(
        f"{what} a table with a header row (CSV, TSV, XLSX, Parquet) or an export that icuweb reads."
    )


def _grouped_by(mapping: Mapping, tables: Sequence[Table]) -> list[list[Table]]:
    """Groups of tables that are alike and that the mapping reads alike."""
    groups = defaultdict(list)
    for table in tables:
        groups[id(table_mapping_for(mapping, table.name, table.columns))].append(table)
    return [alike for group in groups.values() for alike in group_alike(group)]
