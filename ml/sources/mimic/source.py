"""MIMIC-III and MIMIC-IV as PhysioNet publishes them: any subset of their tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import ClassVar, Self

import polars as pl

from ml.sources.databases.states import settle
from ml.sources.databases.tables import Layout, Tables
from ml.sources.files import SourceFile
from ml.sources.mimic import bedside, billing, hospital, layouts
from ml.sources.mimic.stays import TABLES as STAY_TABLES
from ml.sources.mimic.stays import read_stays
from ml.sources.source import STAY_ROWS, Source


class _Mimic(Source):
    format: str
    layouts: ClassVar[Mapping[str, Layout]]

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        about_stays = STAY_TABLES if "icustays" in tables else ()
        read = tables.files(*about_stays, *bedside.TABLES, *hospital.TABLES, *billing.TABLES)
        self.files: Sequence[SourceFile] = read and [*read, *tables.files("d_items", "d_labitems")]

    @classmethod
    def recognise(cls, files: Sequence[SourceFile]) -> Self | None:
        source = cls(Tables(cls.layouts, files))
        return source if source.files else None

    def stays(self) -> pl.DataFrame:
        if "icustays" not in self._tables:
            return STAY_ROWS.to_frame()
        return read_stays(self._tables, self.format)

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return settle(
            chain(bedside.read_bedside(self._tables), hospital.read_hospital(self._tables, stays)), stays
        )

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return billing.read_billing(self._tables, stays)


class MimicIII(_Mimic):
    format = "MIMIC-III"
    layouts = layouts.MIMIC_III


class MimicIV(_Mimic):
    format = "MIMIC-IV"
    layouts = layouts.MIMIC_IV
