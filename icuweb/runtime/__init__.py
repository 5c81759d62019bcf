"""What icuweb needs to run on one machine: PostgreSQL, a task queue, workers and a web server.

Commands import this package to print their help, so it loads nothing heavy until it is used.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext


@contextmanager
def database(*, migrate: bool = True) -> Iterator[None]:
    """Django, set up on an up-to-date database: DATABASE_URL, or else the embedded PostgreSQL."""
    from django.db import connections

    from icuweb.runtime import schema

    with database_server():
        set_up_django()
        try:
            if migrate:
                schema.bring_up_to_date()
            yield
        finally:
            _close_broker_connections()
            connections.close_all()


def database_server() -> AbstractContextManager[None]:
    """Keep the embedded PostgreSQL running, unless the site has a server of its own."""
    from icuweb.home import home_folder
    from icuweb.runtime import postgres

    return nullcontext() if os.environ.get("DATABASE_URL") else postgres.running(home_folder())


def set_up_django() -> None:
    import django

    import icuweb.celery  # Names the settings, and makes tasks use this broker.
    import icuweb.runtime.safety  # noqa: F401 (registers its checks)

    django.setup()


def calm_garbage_collector() -> None:
    """Call once the code is loaded. By default, collecting takes a tenth to a fifth of a busy process."""
    gc.freeze()
    gc.set_threshold(50_000)


def module_command(module: str, *arguments: str) -> list[str]:
    # -P: a folder called `apps` or `ml` in the working directory must not stand in for ours.
    return [sys.executable, "-P", "-m", f"icuweb.runtime.{module}", *arguments]


def _close_broker_connections() -> None:
    from kombu import pools

    from icuweb.celery import app

    app.outbox.drain()
    for pool in (*pools.producers.values(), *pools.connections.values()):
        pool.resize(pool.limit, reset=True)  # Emptied, not closed: Celery would keep a closed pool for ever.
