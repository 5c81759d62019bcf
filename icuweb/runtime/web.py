"""gunicorn, run as a module with an address and a number of processes.

This process loads nothing of the site, because Polars hangs in a child forked after it has been used.
"""

import os
import signal
import sys
from pathlib import Path
from typing import Any

from gunicorn.app.base import BaseApplication

from icuweb.home import home_folder
from icuweb.runtime import lifeline

# Each keeps a database connection.
THREADS = 16


class WebServer(BaseApplication):
    def __init__(self, address: str, processes: int) -> None:
        self.address, self.processes = address, processes
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self.address,
            "worker_class": "gthread",
            "workers": self.processes,
            "threads": THREADS,
            "timeout": 120,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from icuweb.wsgi import application

        return application


def _start_counting_afresh() -> None:
    """The processes add up their request counts through files in this folder."""
    folder = Path(os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", str(home_folder() / "metrics")))
    folder.mkdir(mode=0o700, exist_ok=True)
    for counts in folder.glob("*.db"):
        counts.unlink()


def main(address: str, processes: str) -> None:
    if address.startswith("fd://"):  # A socket opened by `serve` or `demo`, whose child this is.
        lifeline.wait_for_go()
        lifeline.when_cut(lambda: os.kill(os.getpid(), signal.SIGTERM))
    _start_counting_afresh()
    WebServer(address, int(processes)).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
