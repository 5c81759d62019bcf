"""Bringing the database's tables up to date with the code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from icuweb.runtime import broker
from ml.errors import InputError

MIGRATION_LOCK = int.from_bytes(b"icuweb")

# An app's label and a migration's name.
Migration = tuple[str, str]


@contextmanager
def held_still(*, shared: bool = False) -> Iterator[None]:
    """No other process migrates meanwhile."""
    _connect()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_lock{'_shared' if shared else ''}(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.close()  # Releases the lock.


def bring_up_to_date() -> None:
    """Apply pending migrations and create the task queues."""
    # Looking first spares a command the wait for a backup that is running.
    with held_still(shared=True):
        if is_up_to_date():
            return
    with held_still():
        migrate()


def migrate() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    if settings.BROKER_IS_DATABASE:
        broker.install(connection.connection)


def is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return False
    return not settings.BROKER_IS_DATABASE or not broker.absent_queues(connection.connection)


def require_up_to_date() -> None:
    with held_still(shared=True):
        refuse_newer(applied_migrations())
        if not is_up_to_date():
            raise InputError("The database is not up to date; run `icuweb migrate` first.")


def applied_migrations() -> list[Migration]:
    _connect()
    return sorted(MigrationRecorder(connection).applied_migrations())


def refuse_newer(migrations: Iterable[Migration], holder: str = "The database") -> None:
    if unknown := set(migrations) - set(MigrationLoader(None).graph.nodes):
        raise InputError(f"{holder} is from a newer icuweb (it has {'.'.join(min(unknown))}); upgrade first.")


def _connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"Cannot reach the database; check DATABASE_URL ({error}).") from error
