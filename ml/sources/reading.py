"""The way in for files: recognise their format, then read them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from ml.errors import InputError
from ml.records import Records
from ml.sources.extract import extract
from ml.sources.files import SourceFile, open_files
from ml.sources.native import native_sources
from ml.sources.source import Source
from ml.sources.tabular.mapping import parse_mapping
from ml.sources.tabular.recognition import accompanying_source, tabular_source

Document = dict[str, Any]


def recognise(
    files: Sequence[SourceFile],
    mapping: Document | None = None,
    time_zone: str = "UTC",
    saved: Iterable[Document] = (),
) -> Source:
    """The reader for these files. Times without an offset are in `time_zone`.

    Without a `mapping`, the first of those `saved` or shipped that was made for the same headers is used.
    """
    known = [parse_mapping(document) for document in saved]
    if mapping is not None:
        return tabular_source(files, parse_mapping(mapping), known, time_zone)
    if (native := native_source(files, time_zone)) is None:
        return tabular_source(files, None, known, time_zone)
    used = set(map(id, native.files))
    extra = accompanying_source([file for file in files if id(file) not in used], known, time_zone)
    return _WithExtraReadings(native, extra) if extra else native


def native_source(files: Sequence[SourceFile], time_zone: str) -> Source | None:
    sources = native_sources(files)
    if len(sources) > 1:
        formats = " and ".join(source.format for source in sources)
        raise InputError(f"These files mix {formats}; import each format on its own.")
    return sources[0] if sources else None


class _WithExtraReadings(Source):
    """A native export that came with tables of more values for its stays."""

    def __init__(self, native: Source, extra: Source) -> None:
        self._native, self._extra = native, extra
        self.format = f"{native.format} and {extra.format}"
        self.files: Sequence[SourceFile] = [*native.files, *extra.files]

    def relate_to(self, known: pl.DataFrame) -> None:
        self._native.relate_to(known)

    def confirmed_columns(self) -> list[str]:
        return self._extra.confirmed_columns()

    def stays(self) -> pl.DataFrame:
        return self._native.stays()

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        yield from self._native.readings(stays)
        yield from self._extra.readings(stays)

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return self._native.diagnoses(stays)


def read_records(
    paths: Iterable[Path], mapping: Document | None = None, time_zone: str = "UTC"
) -> Iterator[Records]:
    """The checked records in some files, some patients at a time, without a database."""
    with open_files(paths) as files, extract(recognise(files, mapping, time_zone)) as delivery:
        yield from delivery.records()
