"""Excel workbooks. A sheet can only be loaded whole, so its size is checked first."""

import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from ml.errors import InputError
from ml.sources.files import SourceFile

MAX_UNPACKED_BYTES = 500 << 20
MAX_CELLS = 50_000_000

_OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def is_workbook(file: SourceFile) -> bool:
    if file.head.startswith(_OLD_FORMAT):
        return ".xls" in file.basename.casefold()
    if not file.head.startswith(b"PK\x03\x04"):
        return False
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        return any(name.startswith("xl/") for name in archive.namelist())


def read_sheets(file: SourceFile) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each sheet's name, and its cells as text from row 1."""
    if _is_too_large(file):
        raise InputError(f"{file.name} is too large to open as a workbook; save its sheets as CSV.")
    try:
        workbook = fastexcel.read_excel(file.read())
        for name in workbook.sheet_names:
            sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            yield name, sheet.to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{file.name} is damaged or protected by a password; save it again without one."
        ) from error


def _is_too_large(file: SourceFile) -> bool:
    if file.head.startswith(_OLD_FORMAT):
        return file.size > MAX_UNPACKED_BYTES
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            return True
        for name in archive.namelist():
            with archive.open(name) as member:
                extent = _EXTENT.search(member.read(4096))
            # One stray cell far away costs memory for all the empty ones before it.
            if extent and _column_number(extent[1]) * int(extent[2]) > MAX_CELLS:
                return True
    return False


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
