"""Writing many rows as one JSON document, several times as fast as `bulk_create` quotes them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from django.db import models
from psycopg.types.json import Jsonb

from apps.patients.packed import PackedJSONField, to_json
from apps.patients.sql import execute_binary, quoted

# PostgreSQL's documents end at 256 MB.
_ROWS_AT_ONCE = 1000


def upsert(model: type[models.Model], rows: Sequence[Mapping[str, Any]], unique: Sequence[str]) -> list[Any]:
    """Insert rows, or update the columns they give where `unique` is taken. Returns their primary keys."""
    if not rows:
        return []
    table, given = model._meta.db_table, list(rows[0])
    defaults = [
        field for field in model._meta.concrete_fields if field.has_default() and field.column not in given
    ]
    columns = quoted([*given, *(field.attname for field in defaults)])
    updates = ", ".join(f'"{name}" = excluded."{name}"' for name in given if name not in unique)
    statement = (
        f"INSERT INTO {table} ({columns}) SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, %b) "
        + (f"ON CONFLICT ({quoted(unique)}) DO UPDATE SET {updates} " if unique else "")
        + f"RETURNING {model._meta.pk.column}"
    )
    packed = [field for field in model._meta.concrete_fields if isinstance(field, PackedJSONField)]
    keys = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        document = [
            {**row, **{field.column: field.get_default() for field in defaults}}
            for row in rows[start : start + _ROWS_AT_ONCE]
        ]
        for row, field in product(document, packed):
            row[field.column] = rf"\x{field.get_prep_value(row[field.column]).hex()}"
        keys += [key for (key,) in execute_binary(statement, [Jsonb(document, to_json)])]
    return keys


def save_all(records: Sequence[models.Model]) -> None:
    """Instances of one model: all without a primary key, or each replacing any row that has its key."""
    if records:
        meta, is_new = records[0]._meta, records[0].pk is None
        columns = [field.attname for field in meta.concrete_fields if not (is_new and field.primary_key)]
        rows = [{name: getattr(record, name) for name in columns} for record in records]
        upsert(type(records[0]), rows, unique=[] if is_new else [meta.pk.attname])
