"""Ties a child process to its parent, however the parent ends.

The parent holds the other end of the child's standard input and never writes to it. It closes when the
parent wants the child to stop, and also when the parent is killed.
"""

import os
import threading
from collections.abc import Callable


def when_cut(action: Callable[[], object]) -> None:
    def watch() -> None:
        os.read(0, 1)
        action()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
