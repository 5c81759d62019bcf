"""The hourly sepsis warning on the PhysioNet Challenge 2019 data.

    uv run python benchmarks/sepsis_warning.py PHYSIONET_2019_FOLDER --speed BASELINE_SCRIPT
    uv run python benchmarks/sepsis_warning.py PHYSIONET_2019_FOLDER --accuracy METHOD...

`--speed` times features on hospital A beside a script with `polars_features(table)` and its column lists
`M` and `S`. `--accuracy` takes some minutes a method; each threshold is chosen on the training side alone.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from ml.hourly import best, challenge
from ml.hourly.cohort import from_onset, gather_hours, labels_of
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from ml.hourly.training import fit_hourly, hourly_method, judge
from ml.hourly.utility import best_threshold, utility
from ml.learners.method import Settings
from ml.models.examples import Examples
from ml.models.model import probability
from ml.outcomes.registry import SEPSIS_ONSET, find_outcome
from ml.records import Records
from ml.sources.files import open_files
from ml.sources.reading import read_records

ROUNDS = 3


def speed(archive: Path, script: Path) -> None:
    baseline = runpy.run_path(str(script))
    with open_files([archive]) as files:
        rows = [b"%d|%b" % (n, row) for n, file in enumerate(files) for row in file.read().splitlines()[1:]]
    schema = {"pid": pl.Int32} | dict.fromkeys([*baseline["M"], *baseline["S"], "label"], pl.Float32)
    table = pl.read_csv(b"\n".join(rows), separator="|", has_header=False, null_values="NaN", schema=schema)
    parts = list(read_records([archive]))

    def binned() -> list[Grid]:
        fresh = (Records(part.stays, part.measurements) for part in parts)
        return [Grid.of(records, with_hours(records), MEASURED) for records in fresh]

    def values(grids: list[Grid], features: list) -> int:
        return sum(compute_hourly(piece, features).size for grid in grids for _, piece in grid.pieces())

    grids = binned()
    runs: dict[str, Callable[[], int]] = {
        "Polars baseline, from an hourly table": lambda: int(
            np.prod(baseline["polars_features"](table).shape)
        ),
        "best, from an hourly table": lambda: values(grids, best.METHOD.features),
        "challenge, from an hourly table": lambda: values(grids, challenge.METHOD.features),
        "challenge, from timed values": lambda: values(binned(), challenge.METHOD.features),
    }
    rates = dict.fromkeys(runs, 0.0)
    for _ in range(ROUNDS):
        for name, run in runs.items():
            started = time.process_time()
            rates[name] = max(rates[name], run() / (time.process_time() - started))
    for name, rate in rates.items():
        print(f"{name}: {rate / 1e6:.0f} M values per CPU second, {rate / next(iter(rates.values())):.1f}×")


def cross_validation(name: str, grid: Grid) -> None:
    """Each fold's threshold is chosen on the other folds' patients."""
    method, hours = hourly_method(name), from_onset(grid)
    log_odds, folds = method.cross_validate(grid, method.sample(grid, 0), 0)
    risks, alerts = probability(log_odds), np.zeros(len(hours), bool)
    for fold in folds:
        alerts[fold] = risks[fold] >= best_threshold(hours[~fold], risks[~fold])
    each = ", ".join(f"{utility(hours[fold], alerts[fold]):.3f}" for fold in folds)
    auroc = roc_auc_score(labels_of(grid), risks)
    print(
        f"{name}, cross-validated: utility {utility(hours, alerts):.3f} ({each}), AUROC {auroc:.3f}",
        flush=True,
    )


def transfer(name: str, examples: Examples, grid: Grid) -> None:
    at_b = (examples.stays["hospital"] == "Hospital B").to_numpy()
    for way, held in {"A to B": at_b, "B to A": ~at_b}.items():
        found = judge(fit_hourly(examples.rows(~held), grid.only(~held), Settings(name)), grid.only(held))
        print(f"{name}, {way}: utility {found['utility']:.3f}, AUROC {found['auroc']:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--speed", metavar="BASELINE_SCRIPT", type=Path)
    parser.add_argument("--accuracy", metavar="METHOD", nargs="+")
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.folder / "training_setA.tar.gz", arguments.speed)
    if arguments.accuracy:
        examples, grid = gather_hours(find_outcome(SEPSIS_ONSET), read_records([arguments.folder]))
        for name in arguments.accuracy:
            cross_validation(name, grid)
            transfer(name, examples, grid)


if __name__ == "__main__":
    main()
