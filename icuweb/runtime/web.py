"""The web server, on a socket that its parent opened, as a child of `serve` or `demo`."""

import os
import signal
import sys
from typing import Any

from gunicorn.app.base import BaseApplication

from icuweb.runtime import lifeline


class WebServer(BaseApplication):
    def __init__(self, socket_descriptor: int) -> None:
        self.socket_descriptor = socket_descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.socket_descriptor}",
            "worker_class": "gthread",
            "workers": 1,
            "threads": 8,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from icuweb.wsgi import application

        return application


if __name__ == "__main__":
    lifeline.wait_for_go()
    lifeline.when_cut(lambda: os.kill(os.getpid(), signal.SIGTERM))
    WebServer(int(sys.argv[1])).run()
