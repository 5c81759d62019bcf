"""Start the site on this computer with a running demonstration ward.

Prints the address and a login for each role. The ward and the logins are kept for the next start.
"""

import argparse
import os
import sys
from pathlib import Path

STEP_SECONDS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="replay the PhysioNet 2012 stays in DIR instead of simulating",
    )


def run(arguments: argparse.Namespace) -> None:
    print("Starting the demo…", file=sys.stderr)
    os.environ["ICUWEB_WARD"] = "replay" if arguments.data else "synthetic"
    os.environ.pop("ICUWEB_HOST_NAME", None)

    from django.utils import timezone

    from icuweb.demo.replay import ReplayedPatients
    from icuweb.demo.synthetic import SyntheticPatients
    from icuweb.runtime import site

    patients = ReplayedPatients(arguments.data) if arguments.data else SyntheticPatients()
    with site.running(arguments.port) as running:
        from apps.bedside.scoring import ward_is_scored
        from icuweb.demo.history import history_ensure
        from icuweb.demo.logins import logins_ensure
        from icuweb.demo.ward import ACTOR, Ward, units_ensure

        units, ward = units_ensure(), Ward(patients)
        ward.advance(timezone.now())
        logins = logins_ensure(actor=ACTOR, units=units)
        running.wait_until_answering()
        while not ward_is_scored():
            running.rest(0.2)

        kind = "replayed" if arguments.data else "synthetic"
        print(f"icuweb is running at {running.address} with {kind} patients.\n")
        for role, username, password in logins:
            print(
                f"  {role.label:<14} username: {username:<19} password: {password or '(changed on the site)'}"
            )
        print("\nPress Ctrl-C to stop.", flush=True)
        running.start_background()
        history_ensure(timezone.now())
        ward.recall_past(timezone.now())
        while True:
            running.rest(STEP_SECONDS)
            ward.advance(timezone.now())
