"""A Celery worker for the queues named on the command line, as a child of `serve` or `demo`."""

import logging
import os
import sys
import threading

from celery.signals import task_prerun
from django.conf import settings
from django.db import close_old_connections, connection

from icuweb.celery import app
from icuweb.runtime import broker, database_server, lifeline, set_up_django

logger = logging.getLogger(__name__)


def work(queues: list[str]) -> None:
    if settings.CELERY_BROKER_URL == broker.IN_DATABASE:
        connection.ensure_connection()
        for queue in queues:
            broker.release_unfinished(connection.connection, queue)
        connection.close()
    # Keep database connections between tasks, replacing those that have broken, as requests do.
    app.conf["CELERY_DB_REUSE_MAX"] = sys.maxsize
    task_prerun.connect(lambda **_: close_old_connections(), weak=False)
    app.WorkController(
        queues=queues,
        hostname=f"{'+'.join(queues)}@icuweb",
        # Forked children hang in XGBoost and Polars once their parent has used them.
        pool_cls="threads",
        concurrency=len(queues),
        # This pool acknowledges only between polls, so a small window would stall a burst of short tasks.
        prefetch_multiplier=200 if "scoring" in queues else 2,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    ).start()


def main(queues: list[str]) -> None:
    if "scoring" not in queues:
        # Training and imports give way to scoring and pages, even in loading their code.
        os.nice(5)
        lifeline.wait_for_go()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every page.
    set_up_django()
    app.loader.import_default_modules()
    if queues == ["scoring"]:
        import xgboost  # noqa: F401 (takes seconds, which the parent is spending on the database anyway)
    if "scoring" in queues:
        lifeline.wait_for_go()

    finished = threading.Event()

    def work_until_failure() -> None:
        try:
            work(queues)
        except Exception:
            logger.exception("The worker has failed.")
        finally:
            finished.set()

    # The workers hold the database server too, so that they stop it if their parent is killed.
    with database_server():
        lifeline.when_cut(finished.set)
        threading.Thread(target=work_until_failure, daemon=True).start()
        finished.wait()
        logging.disable()
    # Without waiting for the current task: its transaction rolls back, and it is delivered again.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
