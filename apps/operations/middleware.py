import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import resolve, reverse

from apps.operations import urls
from apps.operations.traffic import request_count

Handler = Callable[[HttpRequest], HttpResponse]


def observed(get_response: Handler) -> Handler:
    """Counts every request. Probes are answered from here: they come by IP address and have no session."""
    probes = {reverse(f"operations:{route.name}"): route.callback for route in urls.urlpatterns}

    def middleware(request: HttpRequest) -> HttpResponse:
        if probe := probes.get(request.path):
            request.resolver_match = resolve(request.path)
            return probe(request)
        started = time.perf_counter()
        response = get_response(request)
        request_count(request, response, time.perf_counter() - started)
        return response

    return middleware
