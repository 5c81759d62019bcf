import sys
from http import HTTPStatus

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.views import defaults
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from apps.accounts.access import public
from apps.operations.gauges import SiteState
from apps.operations.traffic import traffic_text

_RETRY_SECONDS = "5"


@public
@require_safe
def live(request: HttpRequest) -> HttpResponse:
    return _plain("Running.")


@public
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """Only the database counts: without workers or a broker the site still takes data and shows it."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _plain("The database is not answering.", HTTPStatus.SERVICE_UNAVAILABLE)
    return _plain("Ready.")


@public
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """Its token is a setting, not a row, so that a scrape can report that the database is down."""
    if not settings.METRICS_TOKEN:
        return _plain("Metrics are off; set ICUWEB_METRICS_TOKEN.", HTTPStatus.NOT_FOUND)
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        refusal = _plain("Send ICUWEB_METRICS_TOKEN as a bearer token.", HTTPStatus.UNAUTHORIZED)
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    return HttpResponse(traffic_text() + generate_latest(SiteState()), content_type=CONTENT_TYPE_LATEST)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's last resort, called while the exception is being handled."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError):
        return defaults.server_error(request)
    response: HttpResponse
    if request.path.startswith("/api/"):
        response = JsonResponse({"detail": "The database is not answering; send the same request again."})
    else:
        is_reading = request.method == "GET"
        response = HttpResponse(render_to_string("operations/database_down.html", {"is_reading": is_reading}))
        if is_reading:
            response["Refresh"] = _RETRY_SECONDS  # A ward's wall screen comes back by itself.
    response.status_code = HTTPStatus.SERVICE_UNAVAILABLE
    response["Retry-After"] = _RETRY_SECONDS
    return response


def _plain(text: str, status: int = HTTPStatus.OK) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)
