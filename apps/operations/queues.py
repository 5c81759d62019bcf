"""What is waiting in the broker's queues. Celery itself can only ask the workers."""

import json
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connection


def waiting_in(queue: str) -> list[dict[str, Any]]:
    """The headers of the messages that no worker has taken."""
    if not settings.BROKER_IS_DATABASE:
        return [json.loads(message)["headers"] for message in _valkey().lrange(queue, 0, -1)]
    table = connection.ops.quote_name(f"q_{queue}")
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT message ->> 'headers' FROM pgmq.{table} WHERE read_ct = 0")
        return [json.loads(headers) for (headers,) in cursor.fetchall()]


@cache
def _valkey() -> Any:
    from redis import Redis

    return Redis.from_url(settings.CELERY_BROKER_URL, socket_timeout=2, socket_connect_timeout=2)
