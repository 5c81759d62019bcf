"""Delimited text, workbook sheets and Parquet files, all seen as tables of text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.sources.delimited import (
    column_positions,
    distinct_names,
    head_lines,
    header,
    not_utf8,
    read_delimited,
)
from ml.sources.files import SourceFile
from ml.sources.tabular.names import is_familiar, names_a_role
from ml.sources.tabular.workbook import is_workbook, read_sheets

MAX_COLUMNS = 2000

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 40
_CELLS_PER_BATCH = 2_000_000
_DATA_CELL = re.compile(r"[-+<>]?\d[\d\s.,:/TZ+-]*")
_NEVER_TABLES = (".md", ".pdf", ".json", ".ndjson", ".html", ".xml", ".py", ".r", ".sql", ".docx", ".pptx")


@dataclass(frozen=True)
class Table:
    name: str
    file: SourceFile
    columns: list[str]
    # Batches of every column as text, with `line` and `problem`.
    batches: Callable[[], Iterator[pl.DataFrame]]
    # None where cells have types, so that numbers and dates were not spelled by a person or a locale.
    separator: str | None = None


def tables_in(files: Iterable[SourceFile]) -> list[Table]:
    """Every table among the files; a file that holds none is passed over."""
    tables = [table for file in files for table in _tables_in(file)]
    for table in tables:
        if len(table.columns) > MAX_COLUMNS:
            raise InputError(f"{table.name} has over {MAX_COLUMNS:,} columns; remove those not needed.")
    return tables


def read_together(tables: Sequence[Table], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Batches of these columns from tables alike, with `file`, `line` and `problem`."""
    held: list[pl.DataFrame] = []
    names: list[str] = []
    rows_held = 0

    def joined() -> pl.DataFrame:
        files = pl.Series(names).gather(np.repeat(np.arange(len(held)), [rows.height for rows in held]))
        return pl.concat(held, rechunk=len(held) > 2).with_columns(file=files)

    for table in tables:
        positions = column_positions(table.name, table.columns, columns)
        for batch in table.batches():
            cells = [batch.to_series(position).alias(name) for name, position in positions.items()]
            held.append(pl.DataFrame([*cells, batch["line"], batch["problem"]]))
            names.append(table.name)
            rows_held += batch.height
            if rows_held * len(columns) >= _CELLS_PER_BATCH // 4:
                yield joined()
                held, names, rows_held = [], [], 0
    if held:
        yield joined()


def _tables_in(file: SourceFile) -> Iterator[Table]:
    if file.basename.casefold().removesuffix(".gz").endswith(_NEVER_TABLES):
        return
    if file.head.startswith(b"PAR1"):
        yield _parquet_table(file)
    elif is_workbook(file):
        for name, cells in read_sheets(file):
            yield from _sheet_table(file, name, cells)
    elif not file.head.strip() and file.basename.casefold().endswith((".csv", ".tsv")):
        raise InputError(f"{file.name} is empty; export it again, or leave it out.")
    elif file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise not_utf8(file)
    else:
        yield from _delimited_table(file)


def _find_header(rows: Sequence[Sequence[str | None]]) -> tuple[int, int] | None:
    """Which row is the header, below any titles, and how many familiar names it has."""
    filled = [[cell.strip() for cell in row if cell and cell.strip()] for row in rows]
    widest = max(map(len, filled), default=0)
    worded = [
        number
        for number, cells in enumerate(filled)
        if len(cells) > 1 and 2 * sum(bool(_DATA_CELL.fullmatch(cell)) for cell in cells) < len(cells)
    ]
    familiar = {number: sum(map(is_familiar, set(filled[number]))) for number in worded}
    first_full = next((number for number in worded if len(filled[number]) > 0.6 * widest), None)
    # A row of data can hold familiar words too, so one below a full row must beat it clearly.
    candidates = [
        number
        for number in worded
        if number == first_full or (familiar[number] > 1 and _could_be_header(filled[number]))
    ]
    best = max(candidates, key=familiar.__getitem__, default=None)
    return None if best is None else (best, familiar[best])


def _could_be_header(cells: Sequence[str]) -> bool:
    return any(map(names_a_role, cells)) and not any(map(_DATA_CELL.fullmatch, cells))


def _delimited_table(file: SourceFile) -> Iterator[Table]:
    lines = head_lines(file)[:_HEADER_SEARCH_ROWS]
    readings = []
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        numbered = [(cells, reader.line_num) for cells in reader]
        if found := _find_header([cells for cells, _ in numbered]):
            row, familiar = found
            widths = Counter(len(cells) for cells, _ in numbered[row:])
            width = len(numbered[row][0])
            readings.append((familiar, widths[width] * width, separator, numbered[row - 1][1] if row else 0))
    if not readings:
        return
    *_, separator, skip = max(readings)
    columns = header(file, separator=separator, skip_lines=skip)[0]
    if "\0" not in "".join(columns):
        yield Table(
            file.name,
            file,
            columns,
            lambda: read_delimited(file, separator=separator, skip_lines=skip),
            separator,
        )


def _numbered(cells: pl.DataFrame, columns: list[str], first_line: int) -> pl.DataFrame:
    rows = pl.DataFrame([series.alias(name) for series, name in zip(cells, columns, strict=True)])
    return (
        rows.with_columns(pl.all().replace("", None))
        .with_columns(line=pl.int_range(pl.len()) + first_line, problem=pl.lit(None, pl.String))
        .filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    )


def _sheet_table(file: SourceFile, sheet: str, cells: pl.DataFrame) -> Iterator[Table]:
    if found := _find_header(list(islice(cells.iter_rows(), _HEADER_SEARCH_ROWS))):
        columns = distinct_names(cells.row(found[0]))
        rows = _numbered(cells.slice(found[0] + 1), columns, found[0] + 2)
        yield Table(
            f"{file.name}/{sheet}", file, columns, lambda: rows.iter_slices(_CELLS_PER_BATCH // len(columns))
        )


def _as_text(series: pl.Series) -> pl.Series:
    if isinstance(series.dtype, pl.List) and not series.dtype.inner.is_nested():
        return series.cast(pl.List(pl.String)).list.join(", ")
    if series.dtype == pl.Binary:
        return series.bin.encode("hex")
    if series.dtype.is_nested() or series.dtype == pl.Duration:
        return pl.repeat(f"({series.dtype.base_type()})", len(series), eager=True).alias(series.name)
    return series.cast(pl.String).str.replace_all("\0", " ", literal=True)


def _parquet_table(file: SourceFile) -> Table:
    source = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    damaged = InputError(f"{file.name} is a damaged or cut short Parquet file; copy it again.")
    try:
        columns = distinct_names(scan.collect_schema().names())
        height = scan.select(pl.len()).collect().item()
    except pl.exceptions.PolarsError as error:
        raise damaged from error

    def batches() -> Iterator[pl.DataFrame]:
        step = _CELLS_PER_BATCH // max(len(columns), 1)
        for start in range(0, height, step):
            try:
                typed = zip(scan.slice(start, step).collect(), columns, strict=True)
                cells = pl.DataFrame([_as_text(series.alias(name)) for series, name in typed])
            except pl.exceptions.PolarsError as error:
                raise damaged from error
            yield _numbered(cells, columns, start + 1)

    return Table(file.name, file, columns, batches)
