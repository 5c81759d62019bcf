"""icuweb's tables as the database has them, which may be behind or ahead of the models."""

from collections.abc import Sequence

from django.db import connection
from psycopg import sql

# A stolen backup must sign no one in. The others belong to the site that is running.
_LEFT_OUT = ["django_session", "django_migrations", "operations_heartbeat"]


def columns_by_table() -> dict[str, list[str]]:
    """What a backup holds."""
    found = connection.connection.execute(
        """
        SELECT relname, array_agg(attname::text ORDER BY attnum)
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
        WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname != ALL(%s)
            AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        GROUP BY relname ORDER BY relname
        """,
        [_LEFT_OUT],
    )
    return dict(found.fetchall())


def copy_statement(table: str, columns: Sequence[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {} (FORMAT BINARY)").format(sql.Identifier(table), names, sql.SQL(direction))


def has_rows(table: str) -> bool:
    query = sql.SQL("SELECT FROM {} LIMIT 1").format(sql.Identifier(table))
    return bool(connection.connection.execute(query).rowcount)


def drop_all() -> None:
    """Every table, and the functions of their triggers. Nothing less can empty the audit trail."""
    statements = connection.connection.execute(
        """
        SELECT format('DROP TABLE IF EXISTS %I CASCADE', tablename)
        FROM pg_tables WHERE schemaname = current_schema()
        UNION ALL
        SELECT format('DROP FUNCTION IF EXISTS %s CASCADE', oid::regprocedure)
        FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
            AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        """
    )
    for (statement,) in statements.fetchall():
        connection.connection.execute(statement)
