"""A Celery worker for the queues named on the command line, as a child of `serve` or `demo`."""

import logging
import os
import sys
import warnings
from contextlib import ExitStack

from celery.exceptions import SecurityWarning
from celery.signals import task_prerun
from django.conf import settings
from django.db import close_old_connections, connection

from icuweb.celery import app
from icuweb.runtime import broker, database_server, lifeline, set_up_django


def work(queues: list[str]) -> None:
    set_up_django()
    if settings.CELERY_BROKER_URL == broker.IN_DATABASE:
        connection.ensure_connection()
        for queue in queues:
            broker.release_unfinished(connection.connection, queue)
        connection.close()
    # Keep database connections between tasks, replacing those that have broken, as requests do.
    app.conf["CELERY_DB_REUSE_MAX"] = sys.maxsize
    task_prerun.connect(lambda **_: close_old_connections(), weak=False)
    # Celery warns against root because of pickled messages, which this app does not accept.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(
        queues=queues,
        # Forked children hang in XGBoost and Polars once their parent has used them.
        pool="threads",
        concurrency=len(queues),
        # This pool acknowledges only between polls, so a small window would stall a burst of short tasks.
        prefetch_multiplier=200 if "scoring" in queues else 2,
        quiet=True,
        loglevel="WARNING",
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


def main() -> None:
    # The workers hold the database server too, so that they stop it if their parent is killed.
    server = ExitStack()
    server.enter_context(database_server())

    def leave() -> None:
        # No need to finish the current task: its transaction rolls back, and it is delivered again.
        logging.disable()
        try:
            server.close()
        finally:
            os._exit(0)

    lifeline.when_cut(leave)
    with server:
        work(sys.argv[1:])


if __name__ == "__main__":
    main()
