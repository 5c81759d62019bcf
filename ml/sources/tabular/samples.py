"""The first rows of each kind of table, from which a mapping is suggested and questioned."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ml.sources.tabular.cells import Cells
from ml.sources.tabular.mapping import TableMapping, header_key
from ml.sources.tabular.tables import Table, read_together

_ROWS_PER_NAME = 200
_CELLS_KEPT = 150_000
_MAX_NAMES = 2000
_TABLES_SAMPLED = 200


@dataclass(frozen=True)
class Sample:
    # The names of the tables that share this header.
    names: list[str]
    columns: list[str]
    separator: str | None
    rows: pl.DataFrame

    @property
    def name(self) -> str:
        return self.names[0]

    def cells(self, mapping: TableMapping) -> Cells:
        """The rows that would be read, with each column also under the mapping's spelling of its name."""
        known = {name.casefold(): name for name in self.columns}
        respelled = [
            self.rows[known[name.casefold()]].alias(name)
            for name in mapping.columns
            if name not in self.columns
        ]
        cells = Cells(self.rows.with_columns(respelled), mapping, self.separator).filtered()
        return replace(cells, rows=cells.rows.filter(pl.col("problem").is_null()))

    def thinned(self, mapping: TableMapping) -> "Sample":
        """Few enough rows to question again after each change, with some of each name in a long table."""
        kept = pl.int_range(pl.len()) < _CELLS_KEPT // len(self.columns)
        for role in ("variable", "value_unit"):
            if (field := mapping.fields.get(role)) and field.column in self.columns:
                names = pl.nth(self.columns.index(field.column))
                kept |= pl.int_range(pl.len()).over(names) < _ROWS_PER_NAME
        return replace(self, rows=self.rows.filter(kept))

    def filled(self, column: str) -> pl.Series:
        """A column's cells, without the empty and missing."""
        cells = Cells(self.rows, TableMapping(layout="unused"), self.separator)
        return cells.without_missing(self.rows[column].str.strip_chars()).drop_nulls()


def group_alike(tables: Iterable[Table]) -> list[list[Table]]:
    groups = defaultdict(list)
    for table in tables:
        groups[header_key(table.columns), table.separator].append(table)
    return list(groups.values())


def take_sample(tables: Sequence[Table]) -> Sample:
    columns = tables[0].columns
    empty = pl.DataFrame(schema=dict.fromkeys([*columns, "line", "problem", "file"], pl.String))
    rows = next(read_together(tables[:_TABLES_SAMPLED], columns), empty.cast({"line": pl.Int64}))
    return Sample([table.name for table in tables], columns, tables[0].separator, rows)


def with_every_name(sample: Sample, tables: Sequence[Table], columns: Sequence[str]) -> Sample:
    """Reads a long table to its end, for some rows of each variable and unit that the sample lacks."""
    rows = sample.rows
    keys = [pl.nth(sample.columns.index(name)) for name in columns]
    names = pl.concat_str(keys, separator="\n", ignore_nulls=True)
    for batch in read_together(tables, sample.columns):
        seen = rows.select(names.unique()).to_series()
        if len(seen) > _MAX_NAMES:
            break
        new = batch.filter(~names.is_in(seen.implode()))
        rows = pl.concat([rows, new.filter(pl.int_range(pl.len()).over(names) < _ROWS_PER_NAME)])
    return replace(sample, rows=rows)
