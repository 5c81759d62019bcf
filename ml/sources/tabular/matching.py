"""Which mapping, and which table of it, is meant for a table."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ml.errors import InputError
from ml.sources.tabular.mapping import Mapping, TableMapping, header_key, read_mapping
from ml.sources.tabular.suggest import layout_of

_UNUSED = TableMapping(layout="unused")


@cache
def shipped_mappings() -> list[Mapping]:
    paths = sorted(Path(__file__).with_name("mappings").glob("*.json"))
    return [read_mapping(path.name, path.read_bytes()) for path in paths]


def made_for(mapping: Mapping, headers: Iterable[Sequence[str]]) -> bool:
    """Whether the mapping reads one of these headers, and lists exactly each that seems to be of data."""
    reads_one = False
    for header in headers:
        if table := next((table for table in mapping.tables if table.has_header(header)), None):
            reads_one |= table.layout != "unused"
        elif layout_of(header) != "unused":
            return False
    return reads_one


def known_mapping(headers: Sequence[Sequence[str]], saved: Sequence[Mapping]) -> Mapping | None:
    """The first mapping made for these headers. One that filters rows is used only when asked for."""
    for mapping in (*saved, *shipped_mappings()):
        if made_for(mapping, headers) and not any(table.keep_rows for table in mapping.tables):
            return mapping
    return None


def table_mapping_for(mapping: Mapping, name: str, columns: Sequence[str]) -> TableMapping:
    """A table that the mapping does not cover is unused, unless that would lose data unnoticed."""
    if fitting := [table for table in mapping.tables if table.fits(name, columns)]:
        return max(fitting, key=lambda table: (table.has_header(columns), len(table.columns)))
    present = header_key(columns)
    fields = (table.fields.get("stay_id") for table in mapping.tables)
    identifiers = header_key(field.column for field in fields if field and field.column)
    if present & identifiers or layout_of(columns) != "unused":
        raise misfit(mapping, name, columns)
    return _UNUSED


def misfit(mapping: Mapping, name: str, columns: Sequence[str]) -> InputError:
    present = header_key(columns)
    nearest = max(mapping.tables, key=lambda table: len(header_key(table.columns) & present))
    lacking = [column for column in nearest.columns if column.casefold() not in present]
    cause = f"it has no column {', '.join(lacking[:5])}" if lacking else "no table in it is for this file"
    return InputError(f"{name} does not fit the mapping: {cause}; correct the mapping or leave the file out.")
