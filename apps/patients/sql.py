"""What PostgreSQL offers and the ORM does not."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from django.db import connection, models
from psycopg import Cursor
from psycopg.abc import Params


def copy_in(model: type[models.Model], columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """COPY rows into a model's table. `columns` gives each column's PostgreSQL type."""
    statement = f"COPY {model._meta.db_table} ({quoted(columns)}) FROM STDIN (FORMAT BINARY)"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        copy.set_types(list(columns.values()))
        for row in rows:
            copy.write_row(row)


def fetch_binary(rows: "models.QuerySet[Any, Any]") -> list[tuple[Any, ...]]:
    """A `values_list` in the binary protocol, which spares packed arrays a round trip through hex."""
    return execute_binary(*rows.query.sql_with_params())


def delete_returning(rows: "models.QuerySet[Any]", columns: Sequence[str]) -> list[tuple[Any, ...]]:
    """In one statement, so that a row added meanwhile is either both returned and deleted, or neither."""
    table, key = rows.model._meta.db_table, [field.column for field in rows.model._meta.pk_fields]
    chosen, parameters = rows.values_list(*key).query.sql_with_params()
    return execute_binary(
        f"DELETE FROM {table} WHERE ({quoted(key)}) IN ({chosen}) RETURNING {quoted(columns)}", parameters
    )


def execute_binary(statement: str, parameters: Params) -> list[tuple[Any, ...]]:
    # Asking Django for a cursor first replaces a connection that broke while it was idle.
    with connection.cursor(), connection.wrap_database_errors, Cursor(connection.connection) as cursor:
        return cursor.execute(statement, parameters, binary=True).fetchall()


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, columns))


def frame_of(rows: "models.QuerySet[Any]", paths: dict[str, str], schema: pl.Schema) -> pl.DataFrame:
    """A query as a frame. `paths` gives the ORM path of each column that is not simply named like it."""
    values = rows.values_list(*(paths.get(name, name) for name in schema))
    return pl.DataFrame(list(values), schema=schema, orient="row")


def statistics_update(*tables: type[models.Model]) -> None:
    """After a bulk write. Planned as if the tables were still empty, a join can take minutes."""
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(table._meta.db_table for table in tables)}")


def lock_until_commit(name: str, number: int = 0, *, shared: bool = False) -> None:
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtext(%s), %s::int)", [name, number])


def lock_each_until_commit(name: str, numbers: Iterable[int]) -> None:
    """In ascending order, so that two callers cannot deadlock."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_advisory_xact_lock(hashtext(%s), n) FROM unnest(%s::int[]) n", [name, sorted(numbers)]
        )


def claim_until_commit(name: str, numbers: Sequence[int], most: int) -> list[int]:
    """Lock the first few of these that nobody else holds, and return them."""
    if not numbers:
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT n FROM unnest(%s::int[]) n WHERE pg_try_advisory_xact_lock(hashtext(%s), n) LIMIT %s",
            [list(numbers), name, most],
        )
        return [number for (number,) in cursor.fetchall()]
