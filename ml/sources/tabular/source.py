"""Any tables, read through a mapping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from ml.errors import InputError
from ml.records import STAYS, conform
from ml.sources.source import DIAGNOSIS_ROWS, STAY_ROWS, Source
from ml.sources.tabular.cells import Cells
from ml.sources.tabular.mapping import TableMapping
from ml.sources.tabular.names import role_rank
from ml.sources.tabular.reading_rows import reading_rows, value_columns
from ml.sources.tabular.roles import ROLES
from ml.sources.tabular.stay_rows import diagnosis_rows, one_row_per_stay, stay_rows
from ml.sources.tabular.tables import Table, read_together


@dataclass(frozen=True)
class MappedTables:
    """Tables that are alike, and what their columns mean."""

    mapping: TableMapping
    tables: Sequence[Table]

    @property
    def columns(self) -> list[str]:
        return self.tables[0].columns

    def cells(self, time_zone: str, *, every_column: bool = False) -> Iterator[Cells]:
        columns = list(dict.fromkeys([*self.mapping.columns, *(self.columns if every_column else ())]))
        for rows in read_together(self.tables, columns):
            yield Cells(rows, self.mapping, self.tables[0].separator, time_zone).filtered()


class TabularSource(Source):
    def __init__(self, name: str, groups: Sequence[MappedTables], time_zone: str) -> None:
        self.format = name
        self._groups = [group for group in groups if group.mapping.layout != "unused"]
        self._time_zone = time_zone
        self.files = list({id(t.file): t.file for group in self._groups for t in group.tables}.values())
        # Unused files are reported by name. An unused sheet of a workbook would otherwise go unseen.
        used = set(map(id, self.files))
        unused = (table for group in groups if group.mapping.layout == "unused" for table in group.tables)
        self._unused_sheets = [table for table in unused if id(table.file) in used]
        self._known = STAYS.to_frame()

    def confirmed_columns(self) -> list[str]:
        rules = (rule for group in self._groups for rule in group.mapping.variables)
        return sorted({name for rule in rules if rule.is_site and rule.confirmed for name in rule.variables})

    def relate_to(self, known: pl.DataFrame) -> None:
        for group in self._groups:
            _refuse_mistaken_identifier(group, known)
        self._known = known

    def stays(self) -> pl.DataFrame:
        describing = [group for group in self._groups if group.mapping.describes_stays]
        if not describing and self._known.is_empty():
            describing = [group for group in self._groups if "time" in group.mapping.fields]
        frames = [conform(rows, STAY_ROWS) for group in describing for rows in self._stays_in(group)]
        rows = pl.concat([STAY_ROWS.to_frame(), *frames])
        if len(describing) > 1:
            rows = _joined_across_tables(rows)
        admitted = rows.filter(pl.col("problem").is_null()).drop_nulls(["stay_id", "admitted_at"])
        if self._known.is_empty() and admitted.is_empty():
            raise InputError(self._why_no_stays(rows))
        return rows

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for group in self._groups:
            is_long = group.mapping.layout == "long"
            if is_long or (
                group.mapping.layout != "diagnoses" and value_columns(group.mapping, group.columns)
            ):
                for cells in group.cells(self._time_zone, every_column=not is_long):
                    yield from reading_rows(cells, group.columns, stays)
        for table in self._unused_sheets:
            for rows in table.batches():
                yield rows.select("line", source_name=pl.lit(f"Sheet {table.name.rpartition('/')[2]}"))

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        frames = [
            conform(diagnosis_rows(cells, stays), DIAGNOSIS_ROWS)
            for group in self._groups
            if "code" in group.mapping.fields
            for cells in group.cells(self._time_zone)
        ]
        return pl.concat([DIAGNOSIS_ROWS.to_frame(), *frames])

    @property
    def _has_dates(self) -> bool:
        fields = (item for group in self._groups for item in group.mapping.fields.items())
        return any(ROLES[name].kind == "time" and not field.counts for name, field in fields)

    def _stays_in(self, group: MappedTables) -> Iterator[pl.DataFrame]:
        mapping = group.mapping
        has_values = any(rule.variable for rule in mapping.variables) or "time" in mapping.fields
        # A table of outcomes alone amends stays; it does not invent the ones it cannot find.
        brings_stays = has_values or "age" in mapping.fields or self._known.is_empty()
        undated = mapping.adds_stays and brings_stays and not self._has_dates
        is_only_evidence = has_values and not any(
            "discharged_at" in other.mapping.fields or (other is not group and "time" in other.mapping.fields)
            for other in self._groups
        )
        batches = []
        for cells in group.cells(self._time_zone):
            rows = stay_rows(cells, self._known, undated=undated)
            if is_only_evidence and mapping.layout == "stays":
                rows = rows.with_columns(present_until=pl.col("admitted_at") + timedelta(hours=mapping.hour))
            elif is_only_evidence and undated:
                rows = rows.with_columns(present_until=cells.time("time", rows["admitted_at"])["time"])
            if not mapping.adds_stays:
                rows = rows.filter(pl.col("stay_id").is_in(self._known["stay_id"].implode()))
            if mapping.layout == "stays":
                yield rows
            else:
                # A row that cannot be read at all is accounted for among the measurements.
                kept = cells.rows.filter(cells.rows["problem"].is_null())
                batches.append(
                    _per_stay(rows.join(kept, on=["file", "line"], how="semi", maintain_order="left"))
                )
        if batches:
            yield _per_stay(pl.concat(batches))

    def _why_no_stays(self, rows: pl.DataFrame) -> str:
        unreadable = rows.drop_nulls("problem")
        if unreadable.height:
            first = unreadable.row(0, named=True)
            return f"No stay could be read ({first['file']}, line {first['line']}: {first['problem']})."
        if any(group.mapping.layout == "stays" for group in self._groups) and rows.is_empty():
            return "The table of stays has no rows; export it again with its rows."
        return (
            "These tables do not say when any stay began; add a table with stay_id and admitted_at, "
            "or import them into the dataset that has their stays."
        )


def _refuse_mistaken_identifier(group: MappedTables, known: pl.DataFrame) -> None:
    """Taking patient 12 for stay 12 would give one patient's values to another."""
    field = group.mapping.fields.get("stay_id")
    for role in ("patient_id", "admission_id"):
        if field and field.column and role_rank(role, field.column) is not None:
            others = known.filter(pl.col(role) != pl.col("stay_id"))[role]
            if others.is_in(known["stay_id"].implode()).any():
                raise InputError(
                    f"{group.tables[0].name}: '{field.column}' may not be this dataset's stay identifier; "
                    "add a stay_id column, or rename it so if it is."
                )


def _per_stay(rows: pl.DataFrame) -> pl.DataFrame:
    if "present_until" in rows.columns:
        rows = rows.with_columns(pl.col("present_until").max().over("stay_id"))
    return one_row_per_stay(rows)


def _joined_across_tables(rows: pl.DataFrame) -> pl.DataFrame:
    """Tables may each give some of a stay's facts. Once filled in, its rows are duplicates or contradict."""
    facts = pl.col([name for name in STAYS if name != "stay_id"])
    return rows.with_columns(facts.fill_null(facts.first(ignore_nulls=True).over("stay_id", "problem")))
