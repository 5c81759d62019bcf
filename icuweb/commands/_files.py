"""Shared by the commands that read files and write CSV."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ml.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from ml.records import Records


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
    from ml.sources.reading import recognise

    with open_files(arguments.paths) as files:
        source = recognise(files, mapping_in(arguments), os.environ.get("ICUWEB_TIME_ZONE", "UTC"))
        with extract(source) as contents:
            reasons = contents.ledger.reasons
            if contents.stays.is_empty():
                cause = next((f": {reason}" for _, reason in reasons), "")
                raise InputError(f"These files hold no usable stay{cause}.")
            for (name, reason), rows in reasons.most_common():
                say(f"Set aside {rows:,} × {name}: {reason}")
            yield from contents.records()


def write_csv(parts: "Iterable[pl.DataFrame]") -> None:
    """Rows in order of `stay_id`, and nothing at all unless every part succeeds."""
    import polars as pl

    from ml.spreadsheets import inert

    rows = pl.concat(parts).sort(pl.col("stay_id").str.len_chars(), "stay_id", maintain_order=True)
    sys.stdout.write(inert(rows).write_csv(float_precision=6))


def say(message: str) -> None:
    print(message, file=sys.stderr)
