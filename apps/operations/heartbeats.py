"""Signs of life from the processes that answer no requests."""

import os
import socket
import time
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from django.db import Error, connection
from django.db.models import Count, Max, Q
from django.db.models.functions import Now

from apps.operations.models import Heartbeat

INTERVAL = timedelta(seconds=10)
_KEPT_FOR = timedelta(days=1)


class Pulse:
    """Beats in the database for the metrics, and on a file for a container's health check."""

    def __init__(self, roles: Sequence[str], file: Path | None = None) -> None:
        self.roles, self.file = roles, file
        self.next_due = 0.0

    def beat_if_due(self) -> None:
        if time.monotonic() < self.next_due:
            return
        self.next_due = time.monotonic() + INTERVAL.total_seconds()
        process = f"{socket.gethostname()}:{os.getpid()}"
        try:
            Heartbeat.objects.bulk_create(
                [Heartbeat(role=role, process=process, at=Now()) for role in self.roles],
                update_conflicts=True,
                unique_fields=["role", "process"],
                update_fields=["at"],
            )
            Heartbeat.objects.filter(role__in=self.roles, at__lt=Now() - _KEPT_FOR).delete()
        except Error:
            connection.close()  # The silence is the signal. The next beat connects again.
        else:
            if self.file:
                self.file.touch()


def heartbeats_by_role() -> dict[str, tuple[int, float]]:
    """How many processes are beating, and when one last did."""
    found = Heartbeat.objects.values_list("role").annotate(
        alive=Count("pk", filter=Q(at__gt=Now() - 3 * INTERVAL)), last=Max("at")
    )
    return {role: (alive, last.timestamp()) for role, alive, last in found}
