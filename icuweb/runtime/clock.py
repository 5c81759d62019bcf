"""Celery beat's scheduler. It keeps no file, and every task is due as soon as it starts."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from celery.beat import ScheduleEntry, Scheduler
from django.db import close_old_connections

from apps.operations.heartbeats import Pulse
from icuweb.celery import app


class Clock(Scheduler):
    def __init__(self, alive_file: Path | None = None) -> None:
        self.pulse = Pulse(["beat"], alive_file)
        super().__init__(app)

    def setup_schedule(self) -> None:
        self.merge_inplace(app.conf.beat_schedule)
        for entry in self.schedule.values():
            entry.last_run_at = datetime.fromtimestamp(0, UTC)

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        app.send_task(entry.task)

    # Celery's own would connect here, and wait for a broker that is down.
    producer = None

    def send_due(self) -> None:
        close_old_connections()
        while not self.tick():
            pass
        self.pulse.beat_if_due()
