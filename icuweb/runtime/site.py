"""The web server and the workers, as children that are restarted if they die and stopped on the way out."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import IO, TYPE_CHECKING, cast

from filelock import FileLock, Timeout

from icuweb.home import home_folder
from icuweb.runtime import database, database_server, lifeline, module_command
from icuweb.runtime.safety import refuse_unsafe_settings
from ml.errors import InputError

if TYPE_CHECKING:
    from icuweb.runtime.clock import Clock

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
START_SECONDS = 120


class Child:
    def __init__(self, module: str, *arguments: str, descriptors: tuple[int, ...] = ()) -> None:
        self.name = f"{module} process"
        self.command = module_command(module, *arguments)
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
            self.close()
            self.process = self._start()
            self.go()

    def close(self) -> None:
        """At once: what it was doing rolls back, and is delivered or requested again."""
        if not cast(IO[bytes], self.process.stdin).closed:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)  # Its own children too.
            self.process.communicate()


@dataclass
class Site:
    port: int
    children: list[Child]
    # Imports and training, held back until the ward is on screen.
    background: list[Child]
    clock: "Clock"

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/"

    def wait_until_answering(self) -> None:
        # The socket is already listening, so the request waits until the server takes it.
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=START_SECONDS)) as connection:
            connection.request("GET", "/health/live")
            connection.getresponse().read()

    def start_background(self) -> None:
        for child in self.background:
            child.go()

    def rest(self, seconds: float) -> None:
        """Sleep, then bring back whatever has died meanwhile and send the tasks that are due."""
        time.sleep(seconds)
        try:
            with database_server():  # Entering starts it if it is down.
                pass
        except InputError as error:
            logger.error("%s Trying again.", error)  # It refuses while a killed server's children linger.
            return
        for child in self.children:
            child.restart_if_dead()
        self.clock.send_due()


@contextmanager
def running(port: int) -> Iterator[Site]:
    """The whole site on a loopback port (0 for any free one), with Django set up in this process too."""
    with ExitStack() as stack:
        stack.enter_context(_only_site_in_home())
        listener = stack.enter_context(_listen(port))
        from icuweb import settings  # A bad setting is refused here, not by each child.

        def worker(queue: str) -> Child:
            return stack.enter_context(closing(Child("worker", queue)))

        # The scoring workers load their code while the database starts.
        scoring = [worker("scoring") for _ in range(settings.SCORING_WORKERS)]
        background = [worker("jobs"), worker("training")]
        stack.enter_context(database())
        refuse_unsafe_settings()
        descriptor = listener.fileno()
        web = Child("web", f"fd://{descriptor}", str(settings.WEB_PROCESSES), descriptors=(descriptor,))
        children = [*scoring, *background, web]
        for child in children:
            stack.callback(child.close)  # Before the database, which they would otherwise keep running.

        from apps.registry.services import starters_install
        from icuweb.runtime.clock import Clock

        starters_install()
        for child in (*scoring, web):
            child.go()
        yield Site(listener.getsockname()[1], children, background, Clock())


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
