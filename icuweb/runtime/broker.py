"""Task queues kept in the database itself (PGMQ), for sites without Valkey or Redis."""

from collections.abc import Mapping
from typing import Any

from psycopg import Connection, sql
from psycopg.conninfo import make_conninfo

IN_DATABASE = "pgmq://database"  # The host is only a label: the transport options hold the address.
QUEUES = ("scoring", "jobs", "training")

# A task unacknowledged for this long goes to another worker, so it must outlast any training run.
REDELIVERY_SECONDS = 6 * 3600
# A task that keeps killing its worker, say by running out of memory, must not block its queue.
PROMPT_RETRIES = 3


def transport_options(url: str, database: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {"visibility_timeout": REDELIVERY_SECONDS}
    if url == IN_DATABASE:
        options |= {
            # Not a URI, from which PGMQ would drop a socket folder and dial localhost instead.
            "conn_string": make_conninfo(
                host=database["HOST"],
                port=database["PORT"],
                dbname=database["NAME"],
                user=database["USER"],
                password=database.get("PASSWORD"),
            ),
            "init_extension": False,
            "wait_time_seconds": 0,
            "polling_interval": 0.1,
            "pool_size": 2,
            "pool_timeout": 5,
        }
    return options


def install(connection: Connection) -> None:
    """Create the queues unless they exist. They have their own schema, outside Django's migrations."""
    with connection.transaction():
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'pgmq'").fetchone():
            from pgmq.install import get_embedded_install_sql

            connection.execute(get_embedded_install_sql())
        existing = {name for (name,) in connection.execute("SELECT queue_name FROM pgmq.meta")}
        for queue in {*QUEUES} - existing:
            connection.execute("SELECT pgmq.create(%s)", [queue])


def release_unfinished(connection: Connection, queue: str) -> None:
    """Offer again, now, the tasks that a stopped worker had taken."""
    table = sql.Identifier("pgmq", f"q_{queue}")
    release = sql.SQL("UPDATE {} SET vt = now() WHERE read_ct BETWEEN 1 AND %s").format(table)
    connection.execute(release, [PROMPT_RETRIES])
