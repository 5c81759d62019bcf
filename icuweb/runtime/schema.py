"""Bringing the database's tables up to date with the code."""

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from icuweb.runtime import broker
from ml.errors import InputError

MIGRATION_LOCK = int.from_bytes(b"icuweb")


def bring_up_to_date() -> None:
    """Apply pending migrations, one process at a time, and create the task queues."""
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"Cannot reach the database; check DATABASE_URL ({error}).") from error
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        if settings.CELERY_BROKER_URL == broker.IN_DATABASE:
            broker.install(connection.connection)
    finally:
        connection.close()  # Releases the lock.
