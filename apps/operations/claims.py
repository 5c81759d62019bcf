"""One worker at a time on a job, and a way to tell that none is.

The claim is a lock of the worker's database session, which PostgreSQL drops however the worker ends.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from celery import Task
from django.db import Error, connection


def work_name(task: str, arguments: Sequence[object] | None) -> str:
    return " ".join([task, *map(str, arguments or ())])


@contextmanager
def claim(work: str) -> Iterator[bool]:
    """Gives False if another session has it."""
    is_ours = _call("pg_try_advisory_lock", work)
    try:
        yield is_ours
    finally:
        if is_ours:
            with suppress(Error):  # The lock has gone with the connection.
                _call("pg_advisory_unlock", work)


def is_claimed(work: str) -> bool:
    """Only looks: taking the lock, however briefly, could turn away the worker that has come for it."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
            WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 1
                AND (classid::bigint << 32 | objid::bigint) = hashtextextended(%s, 0)
            """,
            [work],
        )
        return bool(cursor.rowcount)


def _call(function: str, work: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [work])
        return cursor.fetchone()[0]


class ClaimingTask(Task):
    """Every task's base. One with arguments is a job, and a second copy leaves it to the first."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not arguments:
            return self.run(**keywords)
        with claim(work_name(self.name, arguments)) as is_ours:
            return self.run(*arguments, **keywords) if is_ours else None
