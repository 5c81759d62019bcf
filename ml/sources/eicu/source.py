"""The eICU Collaborative Research Database as PhysioNet publishes it: any subset of its tables."""

from collections.abc import Iterator, Sequence
from typing import Self

import polars as pl

from ml.records import conform
from ml.sources.databases.states import settle
from ml.sources.databases.tables import Tables
from ml.sources.databases.wide import filled_cells
from ml.sources.eicu.events import COLUMNS, READERS
from ml.sources.eicu.layouts import EICU, VITALS
from ml.sources.eicu.stays import read_stays
from ml.sources.eicu.timeline import timed
from ml.sources.files import SourceFile
from ml.sources.source import DIAGNOSIS_ROWS, STAY_ROWS, Source

# Both systems have codes that begin with E; ICD-10's have two digits before the dot.
_ICD9 = r"^(\d|V\d|E\d{3})"


class Eicu(Source):
    format = "eICU"

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.files: Sequence[SourceFile] = tables.files(*EICU)

    @classmethod
    def recognise(cls, files: Sequence[SourceFile]) -> Self | None:
        source = cls(Tables(EICU, files))
        return source if source.files else None

    def stays(self) -> pl.DataFrame:
        return read_stays(self._tables) if "patient" in self._tables else STAY_ROWS.to_frame()

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for name, columns in VITALS.items():
            for rows in timed(self._tables, name, stays):
                yield filled_cells(rows, columns.split(), COLUMNS)
        yield from settle(self._events(stays), stays)

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([DIAGNOSIS_ROWS.to_frame(), *map(_codes, timed(self._tables, "diagnosis", stays))])

    def _events(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for name, read in READERS.items():
            for rows in timed(self._tables, name, stays):
                yield from read(rows)


def _codes(rows: pl.DataFrame) -> pl.DataFrame:
    """The problem list as it was kept during the stay. One cell holds both ICD-9 and ICD-10 codes."""
    code = pl.col("code")
    coded = rows.with_columns(code=pl.col("icd9code").str.extract_all(r"[^\s,]+")).explode(
        "code", empty_as_null=True
    )
    coded = coded.with_columns(
        stay_id=pl.when(code.is_not_null()).then("stay_id"),
        system=pl.when(code.str.contains(_ICD9)).then(pl.lit("icd9")).otherwise(pl.lit("icd10")),
        recorded_at="time",
    )
    return conform(coded, DIAGNOSIS_ROWS)
