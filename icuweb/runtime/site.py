"""The web server and the workers, as children that are restarted if they die and stopped on the way out."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from typing import IO, cast

from celery import current_app
from django.db import close_old_connections
from filelock import FileLock, Timeout
from kombu.exceptions import OperationalError

from icuweb.home import home_folder
from icuweb.runtime import broker, database, database_server, lifeline
from ml.errors import InputError

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
START_SECONDS = 120


class Child:
    def __init__(self, module: str, argument: str, *, descriptors: tuple[int, ...] = ()) -> None:
        self.name = f"{module} process"
        # -P: a folder called `apps` or `ml` in the working directory must not stand in for ours.
        self.command = [sys.executable, "-P", "-m", f"icuweb.runtime.{module}", argument]
        self.descriptors = descriptors
        self.process = self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        # Standard input is the child's lifeline. Its own process group leaves Ctrl-C to the parent.
        return subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=self.descriptors,
            process_group=0,
            bufsize=0,
        )

    def go(self) -> None:
        with suppress(BrokenPipeError):  # It has died, and will be restarted.
            cast(IO[bytes], self.process.stdin).write(lifeline.GO)

    def restart_if_dead(self) -> None:
        if self.process.poll() is not None:
            logger.error("Restarting the %s, which ended with %s.", self.name, self.process.returncode)
            self.process = self._start()
            self.go()

    def close(self) -> None:
        """At once: what it was doing rolls back, and is delivered or requested again."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()


@dataclass
class Site:
    port: int
    children: list[Child]
    # Imports and training, held back until the ward is on screen.
    background: list[Child]
    next_due: dict[str, float] = field(default_factory=dict)

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/"

    def wait_until_answering(self) -> None:
        # The socket is already listening, so the request waits until the server takes it.
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=START_SECONDS)) as connection:
            connection.request("GET", "/")
            connection.getresponse().read()

    def start_background(self) -> None:
        for child in self.background:
            child.go()

    def rest(self, seconds: float) -> None:
        """Sleep, then bring back whatever has died meanwhile and send the tasks that are due."""
        time.sleep(seconds)
        with database_server():  # Entering starts it if it is down.
            close_old_connections()
        for child in self.children:
            child.restart_if_dead()
        try:
            self._send_due_tasks()
        except OperationalError:
            logger.exception("The task queue cannot be reached.")

    def _send_due_tasks(self) -> None:
        for name, entry in current_app.conf.beat_schedule.items():
            if time.monotonic() >= self.next_due.get(name, 0):
                self.next_due[name] = time.monotonic() + entry["schedule"]
                current_app.send_task(entry["task"])


@contextmanager
def running(port: int) -> Iterator[Site]:
    """The whole site on a loopback port (0 for any free one), with Django set up in this process too."""
    with ExitStack() as stack:
        stack.enter_context(_only_site_in_home())
        listener = stack.enter_context(_listen(port))
        import icuweb.settings  # noqa: F401 (a bad setting is refused here, not by each child)

        # The scoring worker loads its code while the database starts.
        workers = {queue: stack.enter_context(closing(Child("worker", queue))) for queue in broker.QUEUES}
        background = [worker for queue, worker in workers.items() if queue != "scoring"]
        stack.enter_context(database())
        descriptor = listener.fileno()
        children = [*workers.values(), Child("web", str(descriptor), descriptors=(descriptor,))]
        for child in children:
            stack.callback(child.close)  # Before the database, which they would otherwise keep running.

        from apps.registry.services import starters_install

        starters_install()
        for child in children:
            if child not in background:
                child.go()
        yield Site(listener.getsockname()[1], children, background)


@contextmanager
def _only_site_in_home() -> Iterator[None]:
    home = home_folder()
    try:
        held = FileLock(home / "site.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"icuweb is already serving from {home}; stop it or set another ICUWEB_HOME."
        ) from None
    with held:
        yield


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} is in use or not allowed; choose another with --port.") from error
