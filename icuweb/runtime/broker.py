"""Task queues kept in the database itself (PGMQ), for sites without Valkey or Redis."""

from collections.abc import Mapping
from typing import Any

from psycopg import Connection
from psycopg.conninfo import make_conninfo

IN_DATABASE = "pgmq://database"  # The host is only a label: the transport options hold the address.
QUEUES = ("scoring", "jobs", "training")

# A dead worker's job does not wait for this: `operations.recover` sends it again within seconds.
REDELIVERY_SECONDS = 6 * 3600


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
    else:
        options |= {"socket_connect_timeout": 2, "socket_timeout": 10, "socket_keepalive": True}
    return options


def install(connection: Connection) -> None:
    """Create the queues unless they exist. They have their own schema, outside Django's migrations."""
    with connection.transaction():
        if not _is_installed(connection):
            from pgmq.install import get_embedded_install_sql

            connection.execute(get_embedded_install_sql())
        for queue in absent_queues(connection):
            connection.execute("SELECT pgmq.create(%s)", [queue])


def absent_queues(connection: Connection) -> set[str]:
    if not _is_installed(connection):
        return {*QUEUES}
    return {*QUEUES} - {name for (name,) in connection.execute("SELECT queue_name FROM pgmq.meta")}


def _is_installed(connection: Connection) -> bool:
    return bool(connection.execute("SELECT FROM pg_namespace WHERE nspname = 'pgmq'").rowcount)
