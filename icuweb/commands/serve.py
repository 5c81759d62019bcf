"""Run the site and its workers for a real unit.

The site listens on loopback. To reach it from other computers, put a TLS proxy in front and set
ICUWEB_HOST_NAME.
"""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")


def run(arguments: argparse.Namespace) -> None:
    from icuweb.runtime import site

    with site.running(arguments.port) as running:
        from apps.accounts.models import User

        running.wait_until_answering()
        print(f"icuweb is running at {running.address}", flush=True)
        if not User.objects.exists():
            print("No one can sign in yet: add someone with `icuweb user add`.", file=sys.stderr)
        running.start_background()
        while True:
            running.rest(1)
