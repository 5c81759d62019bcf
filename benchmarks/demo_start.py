"""Seconds from a finished install until `icuweb demo` is ready: site answering, ward scored, address printed.

Each round installs the checkout afresh with uv, so the first start pays for compiling Python modules as a
new user's does.

    uv run python benchmarks/demo_start.py [--rounds N] [--data DIR]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TARGET_SECONDS = 20


def seconds_until_ready(command: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        ready = "http://" in demo.stdout.readline()
        elapsed = time.perf_counter() - start
        demo.terminate()
    if not ready:
        raise SystemExit("The demo did not start.")
    return elapsed


def one_round(options: list[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {name: f"{scratch}/{name}" for name in ("UV_TOOL_DIR", "UV_TOOL_BIN_DIR", "ICUWEB_HOME")}
        environment = os.environ | folders | {"DATABASE_URL": "", "ICUWEB_BROKER_URL": ""}
        subprocess.run(["uv", "tool", "install", "--quiet", CHECKOUT], env=environment, check=True)
        command = [f"{folders['UV_TOOL_BIN_DIR']}/icuweb", "demo", "--port", "0", *options]
        return seconds_until_ready(command, environment), seconds_until_ready(command, environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", help="replay these PhysioNet 2012 stays instead of simulating")
    arguments = parser.parse_args()
    options = ["--data", arguments.data] if arguments.data else []
    rounds = [one_round(options) for _ in range(arguments.rounds)]
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; the target is {TARGET_SECONDS} s")
    for name, times in zip(("First start", "Restart"), zip(*rounds, strict=True), strict=True):
        print(f"{name:<12} median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")


if __name__ == "__main__":
    main()
