"""Delimited text of any size, as batches of text columns that know their line numbers."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ml.errors import InputError
from ml.sources.files import SourceFile
from ml.sources.source import PROVENANCE

BLOCK_BYTES = 16 << 20
MAX_ROW_BYTES = 1 << 20

_NEWLINE, _RETURN, _QUOTE = b'\n\r"'
_PLACE: dict[str, pl.DataType] = {"line": pl.Int64(), "problem": pl.String()}
# Below this, starting Polars costs more than it saves.
_SMALL_BYTES = 4096


class _Shape(NamedTuple):
    separator: str
    width: int
    wanted: dict[str, int]
    first_line: int


def read_delimited(
    file: SourceFile, columns: Sequence[str] | None = None, *, separator: str = ",", skip_lines: int = 0
) -> Iterator[pl.DataFrame]:
    """Batches of the rows under the header, as text, with each row's `line` and any `problem`.

    `columns` are found whatever their letter case, and named as asked for. Empty cells are null and empty
    rows are left out. A malformed row is kept, with a `problem` that the caller must pass on.
    """
    names, line = header(file, separator=separator, skip_lines=skip_lines)
    wanted = column_positions(file.name, names, columns)
    ends_lines_with_return = b"\n" not in file.head
    # A short first block serves those who only want a sample.
    skip, rest, sizes = line - 1, b"", chain([BLOCK_BYTES // 3], repeat(BLOCK_BYTES))
    with file.open() as stream:
        while (chunk := stream.read(next(sizes))) or rest:
            block = rest + (chunk.replace(b"\r", b"\n") if ends_lines_with_return else chunk or b"\n")
            # Fixed-width exports pad with null characters.
            block = block.replace(b"\0", b" ")
            if skip:
                block, skip = b"".join(block.split(b"\n", skip)[skip:]), 0
            if not chunk and not block.endswith(b"\n"):
                block += b"\n"
            shape = _Shape(separator, len(names), wanted, line)
            parsed = _parse_regular(block, shape) if len(block) > _SMALL_BYTES else None
            rows, used = parsed or _parse_irregular(file, block, shape, is_last=not chunk)
            if rows.height:
                yield rows
            line, rest = line + block.count(b"\n", 0, used), block[used:]
            if len(rest) > MAX_ROW_BYTES:
                raise InputError(f"{file.name}, line {line} is over 1 MB long; check that it is a table.")


def header(file: SourceFile, *, separator: str = ",", skip_lines: int = 0) -> tuple[list[str], int]:
    """The column names, and the number of the line that follows them."""
    reader = csv.reader(
        islice(head_lines(file), skip_lines, None), delimiter=separator, skipinitialspace=True
    )
    return distinct_names(next(reader, [])), skip_lines + reader.line_num + 1


def head_lines(file: SourceFile) -> list[str]:
    """The first lines, for recognising a file. Reading it is what refuses bytes that are not UTF-8."""
    return [line.decode("utf-8-sig", "replace") for line in file.head.splitlines(keepends=True)]


def distinct_names(cells: Iterable[str | None]) -> list[str]:
    """Header cells as names that are tidy, never blank, and unlike each other or a row's provenance."""
    taken = dict.fromkeys(PROVENANCE)
    for position, cell in enumerate(cells, 1):
        name = " ".join((cell or "").split()) or f"column {position}"
        # Polars would take `*` and `^...$` for patterns.
        while name in taken or name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"{name} #{position}"
        taken[name] = None
    return list(taken)[len(PROVENANCE) :]


def column_positions(where: str, names: Sequence[str], columns: Sequence[str] | None) -> dict[str, int]:
    """Where each wanted column is; an exact name wins over one in another letter case."""
    exact = {name: position for position, name in enumerate(names)}
    if columns is None:
        return exact
    known = {name.casefold(): position for name, position in reversed(exact.items())}
    if missing := [name for name in columns if name.casefold() not in known]:
        raise InputError(f"{where} has no column named {' or '.join(missing)}; check its header row.")
    return {name: exact.get(name, known[name.casefold()]) for name in columns}


def not_utf8(file: SourceFile) -> InputError:
    return InputError(f"{file.name} is not UTF-8 text; save it again as “CSV UTF-8” or as a workbook.")


def _parse_regular(block: bytes, shape: _Shape) -> tuple[pl.DataFrame, int] | None:
    """The whole rows in a block and the bytes they take up, or None if any row is malformed.

    Polars pads short rows, cuts long ones and merges rows at a stray quote, so their shape is checked first.
    """
    separator, width, wanted, first_line = shape
    data = np.frombuffer(block, np.uint8)
    newlines = np.flatnonzero(data == _NEWLINE)
    quotes = np.flatnonzero(data == _QUOTE) if b'"' in block else newlines[:0]
    last_lines = np.flatnonzero(np.searchsorted(quotes, newlines) % 2 == 0)
    if not len(last_lines) or not _quotes_enclose_cells(data, quotes, separator):
        return None
    ends = newlines[last_lines]
    starts, used = np.r_[0, ends[:-1] + 1], int(ends[-1]) + 1
    separators = _separators_per_row(data == ord(separator), quotes[quotes < used], ends)
    filled = ends - starts - (data[ends - 1] == _RETURN) > separators
    if np.any(np.where(filled, separators != width - 1, separators >= width)):
        return None
    try:
        rows = pl.read_csv(
            separator.join(map(str, range(width))).encode() + b"\n" + block[:used],
            columns=[str(position) for position in sorted(set(wanted.values()))],
            separator=separator,
            infer_schema=False,
            null_values="",
        )
    except pl.exceptions.ComputeError:
        return None
    rows = rows.select(
        *(pl.col(str(position)).alias(name) for name, position in wanted.items()),
        line=pl.Series(np.r_[0, last_lines[:-1] + 1] + first_line, dtype=pl.Int64),
        problem=pl.lit(None, pl.String),
    )
    return (rows if filled.all() else rows.filter(filled)), used


def _separators_per_row(
    is_separator: NDArray[np.bool_], quotes: NDArray[np.intp], ends: NDArray[np.intp]
) -> NDArray[np.int64]:
    """Those outside quotes. Counting bits, 64 at a time, is several times faster than listing positions."""
    packed = np.packbits(is_separator, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    before_word = np.r_[0, np.bitwise_count(words).cumsum(dtype=np.int64)]

    def before(positions: NDArray[np.intp]) -> NDArray[np.int64]:
        word, bit = positions >> 6, (positions & 63).astype(np.uint64)
        return before_word[word] + np.bitwise_count(words[word] & ((1 << bit) - 1))

    quoted = np.r_[0, (before(quotes[1::2]) - before(quotes[::2])).cumsum()]
    return np.diff(before(ends) - quoted[np.searchsorted(quotes, ends) // 2], prepend=0)


def _quotes_enclose_cells(data: NDArray[np.uint8], quotes: NDArray[np.intp], separator: str) -> bool:
    is_edge = np.zeros(256, bool)
    is_edge[[ord(separator), _NEWLINE, _RETURN, _QUOTE]] = True
    before, after = (quotes[::2] - 1).clip(min=0), (quotes[1::2] + 1).clip(max=len(data) - 1)
    return bool(is_edge[data[before]].all() and is_edge[data[after]].all())


def _parse_irregular(
    file: SourceFile, block: bytes, shape: _Shape, *, is_last: bool
) -> tuple[pl.DataFrame, int]:
    """The same result as `_parse_regular`, row by row, so that a bad row costs only itself."""
    separator, width, wanted, first_line = shape
    raw = block.split(b"\n")[:-1]
    try:
        lines = [line.decode() + "\n" for line in raw]
    except UnicodeDecodeError as error:
        raise not_utf8(file) from error
    rows, start = [], 0
    while start < len(lines):
        following = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(following, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells, problem = next(reader), None
        except csv.Error:
            if start + reader.line_num == len(lines) and not is_last:
                break
            cells, problem = lines[start].rstrip().split(separator), "A quotation mark is out of place"
        length = 1 if problem else reader.line_num
        if any(map(str.strip, cells)):
            if not problem and (len(cells) < width or any(map(str.strip, cells[width:]))):
                problem = f"The row has {len(cells)} cells where the header has {width}"
            cells += [""] * (width - len(cells))
            rows.append(
                [*(cells[position] or None for position in wanted.values()), first_line + start, problem]
            )
        start += length
    schema = pl.Schema({name: pl.String() for name in wanted} | _PLACE)
    return pl.DataFrame(rows, schema, orient="row"), sum(map(len, raw[:start])) + start
