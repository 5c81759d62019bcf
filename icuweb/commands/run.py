"""Run one process of a site that has its own PostgreSQL, such as one container.

It needs DATABASE_URL, ICUWEB_HOST_NAME and ICUWEB_SECRET_KEY, and a database that `icuweb migrate` has
prepared. Run any number of each, but one beat.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from ml.errors import InputError

_REQUIRED = ("DATABASE_URL", "ICUWEB_HOST_NAME", "ICUWEB_SECRET_KEY")
_WORKERS = {"scoring": "score patients", "jobs": "import files and build reports", "training": "fit models"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    roles = parser.add_subparsers(title="processes", dest="role", metavar="PROCESS", required=True)
    web = roles.add_parser("web", help="answer requests, behind a TLS proxy")
    web.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s")
    for role, does in (_WORKERS | {"beat": "send the periodic tasks"}).items():
        roles.add_parser(role, help=does).add_argument(
            "--alive-file", type=Path, metavar="FILE", help="touch FILE every 10 seconds while healthy"
        )


def run(arguments: argparse.Namespace) -> None:
    if absent := [name for name in _REQUIRED if not os.environ.get(name)]:
        raise InputError(f"Set {' and '.join(absent)}, or use `icuweb serve` to run everything in one.")

    from icuweb.runtime import schema, set_up_django
    from icuweb.runtime.safety import refuse_unsafe_settings

    set_up_django()
    refuse_unsafe_settings()
    schema.require_up_to_date()
    if arguments.role == "web":
        _web(arguments.bind)
    elif arguments.role == "beat":
        _beat(arguments.alive_file)
    else:
        _worker(arguments.role, arguments.alive_file)


def _web(address: str) -> None:
    from django.conf import settings

    from icuweb.runtime import module_command

    os.execv(sys.executable, module_command("web", address, str(settings.WEB_PROCESSES)))


def _beat(alive_file: Path | None) -> None:
    from icuweb.runtime.clock import Clock

    clock = Clock(alive_file)
    while True:
        clock.send_due()
        time.sleep(1)


def _worker(queue: str, alive_file: Path | None) -> None:
    from threading import Event

    from icuweb.runtime import worker

    worker.load([queue])
    worker.work([queue], Event(), alive_file)
