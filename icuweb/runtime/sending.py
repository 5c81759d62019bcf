"""Sending a task. A message only wakes a worker: the work itself is marked in the database.

So a failure to send is logged and never raised, and the clock makes up for it. A message is not sent while
its twin is waiting, so that no queue grows, whether data pours in or a worker is away for a week.
"""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from celery import Celery
from django.conf import settings

from apps.operations.claims import work_name
from apps.operations.queues import waiting_in

logger = logging.getLogger(__name__)


class Outbox:
    """Keeps the caller from waiting on a broker across the network."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "outbox")
        self.pending: set[str] = set()

    def add(self, work: str, send: Callable[[], None]) -> None:
        def take() -> None:
            self.pending.discard(work)
            send()

        if work not in self.pending:
            self.pending.add(work)
            self.thread.submit(take)

    def drain(self) -> None:
        self.thread.submit(lambda: None).result()


class ForgivingCelery(Celery):
    def on_init(self) -> None:
        self.outbox = Outbox()
        self.is_failing = False

    def send_task(
        self, name: str, args: Sequence[Any] | None = None, kwargs: Any = None, **options: Any
    ) -> None:
        send = partial(self._send_unless_waiting, name, args, kwargs, options)
        if settings.BROKER_IS_DATABASE:  # Which has just taken the caller's commit.
            send()
        else:
            self.outbox.add(work_name(name, args), send)

    def _send_unless_waiting(self, name: str, args: Any, kwargs: Any, options: dict[str, Any]) -> None:
        work = work_name(name, args)
        queue = options.get("queue") or self.amqp.router.route({}, name)["queue"].name
        try:
            if not any(message.get("work") == work for message in waiting_in(queue)):
                options["headers"] = {"work": work, "sent_at": time.time()}
                super().send_task(name, args, kwargs, **options)
        except Exception as error:
            if not self.is_failing:  # Once an outage, not once a request.
                logger.error(
                    "Tasks cannot be sent (%s); their work will be found later.", type(error).__name__
                )
            self.is_failing = True
        else:
            self.is_failing = False
