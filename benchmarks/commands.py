"""Every command, from start to exit, on a small input and on one twenty times the size.

The inputs are 400 and 8,000 stays of Challenge 2012, the larger being set A twice under new identifiers, and
1,000 and 20,000 simulated stays for what needs dates, units and readmissions. The embedded database is kept
running, as it is while the site is served. `demo` has demo_start.py, and `run` starts what `serve` does.

    uv run python benchmarks/commands.py [--data DIR]
"""

import argparse
import os
import re
import resource
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import hospital
from import_speed import OPEN_DATA, copy_challenge

from icuweb.demo.news import UNIT_OF_MEASURE
from icuweb.runtime import database_server
from ml.units.simulation import SimulatedUnit, simulate

ICUWEB = str(Path(sys.executable).with_name("icuweb"))
SET_A = 4000
# Stays of the challenge, and simulated ones.
SIZES = ((400, 1000), (8000, 20_000))
HELP_TARGET_SECONDS = 0.3
OUTCOME = "hospital-death-24h"

timed_commands = {"demo", "run"}


def timed(command: str, stdin: str = "") -> str:
    """Runs a command, prints how long it took, and returns its output."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), cpu()
    done = subprocess.run(
        [ICUWEB, *command.split()], input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"icuweb {command} failed: {done.stderr}")
    print(f"{time.perf_counter() - start:7.2f} s {cpu() - used:7.2f} s of CPU  {command[:80]}", flush=True)
    timed_commands.add(command.split(maxsplit=1)[0])
    return done.stdout


def write_challenge(data: Path, folder: Path, stays: int) -> None:
    folder.mkdir()
    if stays >= SET_A:
        return copy_challenge(data, folder, stays // SET_A)
    with tarfile.open(data / "set-a.tar.gz") as archive:
        records = sorted((member for member in archive if member.isfile()), key=lambda member: member.name)
        archive.extractall(folder, records[:stays], filter="data")
    outcomes = (data / "Outcomes-a.txt").read_text().splitlines(keepends=True)
    (folder / "Outcomes.txt").write_text("".join(outcomes[: stays + 1]))
    return None


def write_tables(folder: Path, stays: int) -> None:
    folder.mkdir()
    units = [SimulatedUnit("General", f"ICU-{number}", stays // 4) for number in range(4)]
    records = simulate(units, until=datetime.now(UTC), days=730, seed=0)
    records.stays.write_csv(folder / "stays.csv")
    records.measurements.with_columns(unit=UNIT_OF_MEASURE).write_csv(folder / "measurements.csv")


def on_data(challenge: Path, tables: Path) -> Iterator[str]:
    yield f"mapping {tables}"
    yield f"cohort {OUTCOME} {challenge}"
    yield f"scores {challenge}"
    yield f"predict starter:{OUTCOME} {challenge}"
    yield f"import {challenge} --dataset {challenge}"
    yield f"import {tables} --dataset {tables}"
    yield f"train {OUTCOME} --dataset {challenge} --name local"
    yield f"evaluate starter:{OUTCOME} --dataset {tables}"
    yield f"units --dataset {tables}"
    yield f"leaderboard readmission-or-death-7d --dataset {tables} --recipe logistic --repeats 1"


def on_the_site() -> None:
    timed("model export local model.json.gz")
    timed("model import imported model.json.gz")
    timed("user add ada --role physician --unit ICU-1")
    timed("user list")
    timed("token add monitors --unit ICU-1")
    timed("token list")
    key = re.findall(r"[0-9a-f-]{36}", timed("patient find", stdin="history-1\n"))[0]
    timed(f"patient export {key} patient.zip")
    timed(f"patient erase {key} --yes")
    timed("backup backup.zip")


def time_help() -> None:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([ICUWEB, "--help"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    median = statistics.median(once() for _ in range(9))
    print(f"icuweb --help: {median:.3f} s, the median of 9; the target is {HELP_TARGET_SECONDS} s\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=OPEN_DATA)
    data = parser.parse_args().data.resolve()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    time_help()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        hospital.use(home := Path(scratch, "home"))
        with database_server():
            timed("migrate")
            for real, simulated in SIZES:
                write_challenge(data / "physionet2012", challenge := Path(f"challenge-{real}"), real)
                write_tables(tables := Path(f"tables-{simulated}"), simulated)
                for command in on_data(challenge, tables):
                    timed(command)
            on_the_site()
            start = time.perf_counter()
            with hospital.serving(home):
                print(f"{time.perf_counter() - start:7.2f} s {'':16}  serve, until it answers")
                timed_commands.add("serve")
        hospital.use(Path(scratch, "restored"))
        timed("restore backup.zip")

    listing = subprocess.run([ICUWEB, "--help"], capture_output=True, text=True, check=True).stdout
    print("Not timed:", *sorted(set(re.findall(r"^    (\w+)", listing, re.MULTILINE)) - timed_commands))


if __name__ == "__main__":
    main()
