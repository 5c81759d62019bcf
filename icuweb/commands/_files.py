"""Shared by the commands that read files and write CSV."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ml.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from ml.records import Records
    from ml.sources.files import SourceFile
    from ml.sources.source import Source


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="files, folders or archives")
    parser.add_argument("--mapping", metavar="FILE", type=Path, help="how to read tables in another layout")


def mapping_in(arguments: argparse.Namespace) -> dict[str, Any] | None:
    from ml.sources.tabular.mapping import read_mapping_file

    return read_mapping_file(arguments.mapping) if arguments.mapping else None


def records_in(arguments: argparse.Namespace) -> "Iterator[Records]":
    """The files' records. What could not be used is said on standard error, never dropped in silence."""
    from ml.sources.extract import extract
    from ml.sources.files import open_files

    with open_files(arguments.paths) as files, extract(_source(files, mapping_in(arguments))) as contents:
        reasons = contents.ledger.reasons
        if contents.stays.is_empty():
            cause = next((f": {reason}" for _, reason in reasons), "")
            raise InputError(f"These files hold no usable stay{cause}.")
        for (name, reason), rows in reasons.most_common():
            say(f"Set aside {rows:,} × {name}: {reason}")
        yield from contents.records()


def _source(files: "Sequence[SourceFile]", mapping: dict[str, Any] | None) -> "Source":
    """As `import` reads the files. The database is opened only if a saved mapping could matter."""
    from ml.sources.reading import native_source, recognise

    time_zone = os.environ.get("ICUWEB_TIME_ZONE", "UTC")
    if mapping is not None:
        return recognise(files, mapping, time_zone)
    native = native_source(files, time_zone)
    if native and len(native.files) == len(files):
        return native
    return recognise(files, None, time_zone, _saved_mappings())


def _saved_mappings() -> list[dict[str, Any]]:
    from icuweb.home import home_folder
    from icuweb.runtime import database, postgres

    if not (os.environ.get("DATABASE_URL") or postgres.Server(home_folder()).data.exists()):
        return []
    with database():
        from apps.intake.models import SavedMapping

        return SavedMapping.objects.documents()


def write_csv(parts: "Iterable[pl.DataFrame]") -> None:
    """Rows in order of `stay_id`, and nothing at all unless every part succeeds."""
    import polars as pl

    from ml.spreadsheets import inert

    rows = pl.concat(parts).sort(pl.col("stay_id").str.len_chars(), "stay_id", maintain_order=True)
    sys.stdout.write(inert(rows).write_csv(float_precision=6))


def say(message: str) -> None:
    print(message, file=sys.stderr)
