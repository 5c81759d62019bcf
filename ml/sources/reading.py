"""The way in for files: recognise their format, then read them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.records import Records
from ml.sources.extract import extract
from ml.sources.files import SourceFile, open_files
from ml.sources.native import native_sources
from ml.sources.source import Source


def recognise(
    files: Sequence[SourceFile], mapping: dict[str, Any] | None = None, time_zone: str = "UTC"
) -> Source:
    """The reader for these files. Times without an offset are in `time_zone`."""
    sources = native_sources(files)
    if len(sources) > 1:
        formats = " and ".join(source.format for source in sources)
        raise InputError(f"These files mix {formats}; import each format on its own.")
    if not sources:
        raise InputError("These files are in no format that icuweb reads.")
    return sources[0]


def read_records(
    paths: Iterable[Path], mapping: dict[str, Any] | None = None, time_zone: str = "UTC"
) -> Iterator[Records]:
    """The checked records in some files, some patients at a time, without a database."""
    with open_files(paths) as files, extract(recognise(files, mapping, time_zone)) as delivery:
        yield from delivery.records()
