"""Long work: spreading it over the cores, and giving it up once nobody wants it."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from ml.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

ASK_EVERY_SECONDS = 0.5
# Each fit holds its own copy of the training rows.
_MOST_AT_ONCE = 3


class _Demand:
    """Only the thread that began the work asks whether it is wanted, since asking may take a connection."""

    def __init__(self, is_wanted: Callable[[], bool]) -> None:
        self._is_wanted, self._thread = is_wanted, threading.current_thread()
        self._asked_at, self._has_ended = time.monotonic(), False

    def has_ended(self) -> bool:
        is_due = time.monotonic() >= self._asked_at + ASK_EVERY_SECONDS
        if is_due and not self._has_ended and threading.current_thread() is self._thread:
            self._asked_at, self._has_ended = time.monotonic(), not self._is_wanted()
        return self._has_ended


_demand: ContextVar[_Demand | None] = ContextVar("demand", default=None)


@contextmanager
def only_while(is_wanted: Callable[[], bool]) -> Iterator[None]:
    token = _demand.set(_Demand(is_wanted))
    try:
        yield
    finally:
        _demand.reset(token)


def stop_if_unwanted() -> None:
    """Cheap enough to call for every tree."""
    if (demand := _demand.get()) and demand.has_ended():
        raise InputError("The work was cancelled, or another worker has finished it.")


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """In threads, as XGBoost and NumPy release the interpreter. No result depends on the number of cores."""
    pool = ThreadPoolExecutor(min(cpu_count(), _MOST_AT_ONCE))
    with threadpool_limits(1, "blas"):
        try:
            futures = [pool.submit(copy_context().run, function, item) for item in items]
            while wait(futures, ASK_EVERY_SECONDS).not_done:
                stop_if_unwanted()
            return [future.result() for future in futures]
        finally:
            pool.shutdown(cancel_futures=True)
