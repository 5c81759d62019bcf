"""Requests, counted and timed by the name of their route. An address could hold anything, so none is kept."""

import os
from http import HTTPMethod

from django.http import HttpRequest, HttpResponse
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_THIS_PROCESS = CollectorRegistry()
_REQUESTS = Counter(
    "icuweb_requests", "Requests answered.", ["route", "method", "status"], registry=_THIS_PROCESS
)
_SECONDS = Histogram(
    "icuweb_request_seconds",
    "Time taken to answer.",
    ["route"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10),
    registry=_THIS_PROCESS,
)


def request_count(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    route = request.resolver_match.view_name if request.resolver_match else "none"
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    _REQUESTS.labels(route, method, response.status_code).inc()
    _SECONDS.labels(route).observe(seconds)


def traffic_text() -> bytes:
    """The sum over the web server's processes, which keep their counts in one folder."""
    is_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    return generate_latest(MultiProcessCollector(None) if is_shared else _THIS_PROCESS)
