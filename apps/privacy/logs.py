"""Keeping patients out of the log.

Errors from PostgreSQL, Polars and Python itself quote the value that they choked on, and no pattern can tell
a patient's value from any other. So the log says what was raised and where, and leaves the message out.
"""

import logging
import os
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.urls import is_valid_path

# These speak of code, settings and connections, never of data.
_HARMLESS = (ImportError, NameError, ImproperlyConfigured, ConnectionError, TimeoutError)
_BROKERS = {"kombu.exceptions.OperationalError", "redis.exceptions.ConnectionError"}
_REQUEST_LOGGERS = ("django.request", "django.security", "gunicorn.error")


def install() -> None:
    """Records are cleaned as they are made, so it holds for any handler, gunicorn's and Celery's too."""
    logging.setLogRecordFactory(CleanRecord)
    threading.excepthook = _log_thread_failure
    warnings.formatwarning = _warning_without_message


class CleanRecord(logging.LogRecord):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.exc_info and (error := self.exc_info[1]):
            self.exc_text = "".join(_traceback(error, set())).rstrip()
        self.exc_info = None
        if isinstance(self.args, Mapping):
            # Celery hands over the error already as text.
            quoted = self.args.keys() & {"exc", "traceback", "return_value"}
            self.args = {name: "…" if name in quoted else self._clean(arg) for name, arg in self.args.items()}
        elif self.args:
            self.args = tuple(map(self._clean, self.args))
        if isinstance(self.msg, BaseException):
            self.msg = described(self.msg)
        elif self.name == "gunicorn.error" and str(self.msg).startswith("Invalid request from"):
            self.msg = str(self.msg).partition(": ")[0]

    def _clean(self, argument: object) -> object:
        if isinstance(argument, BaseException):
            return described(argument)
        if isinstance(argument, str) and argument.startswith("/") and self.name.startswith(_REQUEST_LOGGERS):
            # Our own addresses hold only opaque keys, but a client can put anything in one.
            match = is_valid_path(urlsplit(argument).path)
            return f"/{match.route}" if match else "an unknown address"
        return argument


def described(error: BaseException) -> str:
    """An error's type, with whatever else about it cannot hold data."""
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, psycopg.Error) and error.sqlstate:
        about = (error.sqlstate, error.diag.table_name, error.diag.column_name, error.diag.constraint_name)
        return f"{kind}: {' '.join(filter(None, about))}"
    if isinstance(error, (*_HARMLESS, psycopg.OperationalError)) or kind in _BROKERS:
        return f"{kind}: {error}"
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return f"{kind}: {os.strerror(error.errno)}"
    if isinstance(error, AttributeError) and error.name:
        return f"{kind}: {type(error.obj).__name__} has no {error.name}"
    return kind


def _traceback(error: BaseException, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for cause in (earlier, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if cause and id(cause) not in seen:
            yield from _traceback(cause, seen)
            yield "\nwhich led to:\n\n"
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    yield described(error) + "\n"


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    if failure.exc_type is not SystemExit:
        logging.getLogger(__name__).error("A thread has failed.", exc_info=failure.exc_value)


def _warning_without_message(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, line: str | None = None
) -> str:
    return f"{filename}:{lineno}: {category.__name__}\n"
