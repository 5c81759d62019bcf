"""Ties a child process to its parent, however the parent ends.

The parent holds the other end of the child's standard input. It writes one byte when the database is ready.
The kernel closes the pipe when the parent ends, even by SIGKILL.
"""

import os
import sys
import threading
from collections.abc import Callable

GO = b"\n"


def wait_for_go() -> None:
    if os.read(0, 1) != GO:
        sys.exit()


def when_cut(action: Callable[[], object]) -> None:
    def watch() -> None:
        os.read(0, 1)
        action()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
