"""A database's tables among a delivery's files, found by their headers whatever the files are called."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from ml.errors import InputError
from ml.sources.delimited import read_delimited
from ml.sources.files import SourceFile


@dataclass(frozen=True)
class Layout:
    """How to know one table. Column names are lower-case and separated by spaces."""

    read: str
    # Further columns that it has, and columns that it lacks, which tell it from similar tables.
    has: str = ""
    lacks: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)

    def fits(self, columns: frozenset[str]) -> bool:
        return columns.issuperset(f"{self.read} {self.has}".split()) and columns.isdisjoint(
            self.lacks.split()
        )


class Tables:
    """A table may be absent, or split over several files."""

    def __init__(self, layouts: Mapping[str, Layout], files: Sequence[SourceFile]) -> None:
        self._layouts = layouts
        self._files: dict[str, list[SourceFile]] = {}
        by_header: dict[frozenset[str], list[SourceFile]] = {}
        for file in files:
            by_header.setdefault(header_names(file), []).append(file)
        for columns, alike in by_header.items():
            if name := next((name for name, layout in layouts.items() if layout.fits(columns)), None):
                self._files.setdefault(name, []).extend(alike)

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def files(self, *names: str) -> list[SourceFile]:
        return [file for name in names for file in self._files.get(name, [])]

    def batches(self, name: str) -> Iterator[pl.DataFrame]:
        """Text columns, with `file`, `line` and `problem`."""
        for file in self.files(name):
            layout = self._layouts[name]
            for rows in read_delimited(file, layout.read.split()):
                yield rows.rename(dict(layout.renamed)).with_columns(file=pl.lit(file.name))

    def whole(self, name: str, *keep: pl.Expr) -> pl.DataFrame:
        """A small table, or the few rows of a large one to `keep`; empty if it is absent."""
        layout = self._layouts[name]
        texts = [layout.renamed.get(column, column) for column in layout.read.split()]
        schema = {
            **dict.fromkeys(texts, pl.String),
            "line": pl.Int64,
            "problem": pl.String,
            "file": pl.String,
        }
        wanted = pl.col("problem").is_not_null() | pl.all_horizontal(True, *keep)
        return pl.concat([pl.DataFrame(schema=schema), *(rows.filter(wanted) for rows in self.batches(name))])


def sound(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that only describe stays cannot be set aside: a lost one could turn a death into a survival."""
    for file, line, problem in rows.drop_nulls("problem").select("file", "line", "problem").head(1).rows():
        raise InputError(f"{file}, line {line}: {problem}; correct it, or copy the file again.")
    return rows.drop("file", "line", "problem")


def header_names(file: SourceFile) -> frozenset[str]:
    return _names(file.head[: file.head.find(b"\n") + 1 or None][:2000])


@lru_cache(maxsize=256)
def _names(line: bytes) -> frozenset[str]:
    return frozenset(cell.strip('" \r\n') for cell in line.decode("utf-8-sig", "replace").lower().split(","))


def number(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Float64, strict=False)
