"""The state of the site, read afresh for each scrape. Counts and times only; labels come from the code."""

import time
from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.conf import settings
from django.db import Error
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from apps.accounts.models import AuditEvent
from apps.operations.heartbeats import heartbeats_by_role
from apps.operations.jobs import JOBS, unfinished_jobs
from apps.operations.queues import waiting_in
from apps.patients.models import Delivery, Stay
from apps.registry.models import Job
from apps.warning.models import Alert

Gauges = Iterator[GaugeMetricFamily]


class SiteState(Collector):
    def collect(self) -> Gauges:
        """What cannot be read is left out, rather than shown as zero."""
        for source, readers in {"database": (_ward, _jobs, _processes), "broker": (_queues,)}.items():
            try:
                gauges = [gauge for read in readers for gauge in read()]
            except (Error, RedisError):
                gauges = []
            yield _gauge(f"{source}_up", f"Whether the {source} answered.", bool(gauges))
            yield from gauges


def _ward() -> Gauges:
    now = timezone.now()
    beds = Stay.objects.occupying_beds().aggregate(
        occupied=Count("pk"),
        unscored=Count("unscored_since"),
        failed=Count("pk", filter=Q(snapshot__failed=True)),
        oldest_data=Min("unscored_since", default=now),
        oldest_refresh=Min("snapshot__due_at", default=now),
    )
    lag = now - min(beds["oldest_data"], beds["oldest_refresh"], now)
    yield _gauge("beds_occupied", "Stays in a bed.", beds["occupied"])
    yield _gauge("beds_unscored", "Beds with data newer than their scores.", beds["unscored"])
    yield _gauge("beds_failed", "Beds whose last scoring failed.", beds["failed"])
    yield _gauge("scoring_lag_seconds", "The longest that a bed has waited for scoring.", lag.total_seconds())
    deliveries = Delivery.objects.filter(dataset__kind=settings.WARD)
    yield _latest("delivery", "When the ward last received data; 0 if never.", deliveries, "delivered_at")
    yield _gauge(
        "webhooks_pending", "Alerts yet to be posted.", Alert.objects.exclude(notify_at=None).count()
    )


def _jobs() -> Gauges:
    unfinished = {task: len(arguments) for task, arguments in unfinished_jobs()}
    yield _gauge_by("task", "jobs_unfinished", "Jobs waiting or running.", unfinished)
    lately = Q(state=Job.State.CRASHED, requested_at__gt=timezone.now() - timedelta(days=1))
    crashed = {task: rows.filter(lately).count() for task, rows in JOBS.items()}
    yield _gauge_by("task", "jobs_crashed", "Jobs of the last day that crashed.", crashed)
    yield _latest(
        "backup",
        "When a backup last finished; 0 if never.",
        AuditEvent.objects.filter(action="backup.made"),
        "at",
    )


def _processes() -> Gauges:
    beats = dict.fromkeys([*settings.QUEUES, "beat"], (0, 0.0)) | heartbeats_by_role()
    alive = {role: count for role, (count, _) in beats.items()}
    last = {role: at for role, (_, at) in beats.items()}
    yield _gauge_by("role", "processes", "Processes with a heartbeat in the last 30 seconds.", alive)
    yield _gauge_by("role", "last_heartbeat_timestamp_seconds", "The latest heartbeat; 0 if none.", last)


def _queues() -> Gauges:
    now = time.time()
    waits = {
        queue: [now - message.get("sent_at", now) for message in waiting_in(queue)]
        for queue in settings.QUEUES
    }
    lengths = {queue: len(seconds) for queue, seconds in waits.items()}
    longest = {queue: max(seconds, default=0) for queue, seconds in waits.items()}
    yield _gauge_by("queue", "queue_messages", "Messages that no worker has taken.", lengths)
    yield _gauge_by("queue", "queue_wait_seconds", "How long the oldest of them has waited.", longest)


def _latest(event: str, meaning: str, rows: QuerySet, field: str) -> GaugeMetricFamily:
    at = rows.order_by("-pk").values_list(field, flat=True).first()
    return _gauge(f"last_{event}_timestamp_seconds", meaning, at.timestamp() if at else 0)


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"icuweb_{name}", meaning, value=float(value))


def _gauge_by(label: str, name: str, meaning: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"icuweb_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
