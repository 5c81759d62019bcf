"""A Celery worker. Run as a module, it is a child of `serve` or `demo`, on the queues named."""

import logging
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from celery.signals import task_prerun
from celery.worker.consumer import Consumer
from django.db import close_old_connections

from icuweb.celery import app
from icuweb.runtime import calm_garbage_collector, database_server, lifeline, set_up_django

logger = logging.getLogger(__name__)

# Imports give way to scoring and pages, and training, which takes every core, to all.
_NICENESS = {"scoring": 0, "jobs": 5, "training": 15}


def load(queues: list[str]) -> None:
    """All that a worker can do before the database is up."""
    os.nice(min(_NICENESS[queue] for queue in queues))
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every page.
    set_up_django()
    app.loader.import_default_modules()
    if queues == ["scoring"]:
        import xgboost  # noqa: F401 (takes seconds, which no patient's first score should wait for)


def work(queues: Sequence[str], stop: threading.Event, alive_file: Path | None = None) -> NoReturn:
    """Until `stop` is set, a signal arrives or the worker fails."""
    from apps.operations.heartbeats import Pulse

    calm_garbage_collector()
    consumer = threading.Thread(target=_consume, args=[queues], daemon=True)
    pulse = Pulse(queues, alive_file)
    # The workers hold the embedded server too, so that they stop it if their parent is killed.
    with database_server():
        consumer.start()
        with suppress(KeyboardInterrupt):
            while consumer.is_alive() and not stop.wait(1):
                pulse.beat_if_due()
        has_failed = not consumer.is_alive()
        logging.disable()
    # Without waiting for the current task: its transaction rolls back, and `operations.recover` finds it.
    os._exit(has_failed)


class _Reconnecting(Consumer):
    """If the broker goes during a task, Celery fails to acknowledge it and then never asks for another."""

    def perform_pending_operations(self) -> None:
        super().perform_pending_operations()
        # This runs between tasks, when no message should be in hand.
        if not self.task_consumer.channel.qos.can_consume():
            raise self.connection_errors[0]("A finished task could not be acknowledged.")


def _consume(queues: Sequence[str]) -> None:
    # Keep database connections between tasks, replacing those that have broken, as requests do.
    app.conf["CELERY_DB_REUSE_MAX"] = sys.maxsize
    task_prerun.connect(lambda **_: close_old_connections(), weak=False)
    try:
        app.WorkController(
            queues=queues,
            hostname=f"{'+'.join(queues)}@icuweb",
            # One task at a time, in this process: forked children hang in XGBoost and Polars.
            pool_cls="solo",
            concurrency=1,
            # It takes no message that another worker could be starting on.
            prefetch_multiplier=1,
            consumer_cls=_Reconnecting,
            use_eventloop=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        ).start()
    except Exception:
        logger.exception("The worker has failed.")


def main(queues: list[str]) -> None:
    if queues == ["scoring"]:
        # The ward is waiting for this one, so it loads while its parent starts the database.
        load(queues)
        lifeline.wait_for_go()
    else:
        lifeline.wait_for_go()
        load(queues)
    parent_gone = threading.Event()
    lifeline.when_cut(parent_gone.set)
    work(queues, parent_gone)


if __name__ == "__main__":
    main(sys.argv[1:])
