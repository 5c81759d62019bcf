"""The hourly sepsis warning on the PhysioNet Challenge 2019 data.

    uv run python benchmarks/sepsis_warning.py PHYSIONET_2019_FOLDER --speed BASELINE_SCRIPT
    uv run python benchmarks/sepsis_warning.py PHYSIONET_2019_FOLDER --cross-validate METHOD...
    uv run python benchmarks/sepsis_warning.py PHYSIONET_2019_FOLDER --transfer METHOD...

`--speed` times features on hospital A beside a script with `polars_features(table)` and its column lists
`M` and `S`. The other two take some minutes a method. Settings were chosen on the starter's 70% of the
patients, so each figure is also given for the rest.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from ml.evaluation.splits import folds, holdout
from ml.evaluation.wording import number
from ml.hourly import best, challenge
from ml.hourly.cohort import from_onset, gather_hours, labels_of
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from ml.hourly.timeline import Mask
from ml.hourly.training import fit_hourly
from ml.hourly.utility import utility
from ml.hourly.warner import Warner
from ml.learners.method import Settings
from ml.models.examples import Examples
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


def accuracy(name: str, examples: Examples, grid: Grid, tests: dict[str, Mask], unused: Mask) -> None:
    """Each test's model, calibration and threshold come from the other stays alone."""
    stay, hours, labels = grid.timeline.stay, from_onset(grid), labels_of(grid)
    risks, alerts = np.zeros(len(hours)), np.zeros(len(hours), bool)

    def show(title: str, stays: Mask) -> None:
        rows, fresh = stays[stay], (stays & unused)[stay]
        print(
            f"{name}, {title}: utility {number(utility(hours[rows], alerts[rows]))} "
            f"({number(utility(hours[fresh], alerts[fresh]))} on patients never used to choose settings), "
            f"AUROC {roc_auc_score(labels[rows], risks[rows]):.3f}",
            flush=True,
        )

    for title, held in tests.items():
        warner = Warner(fit_hourly(examples.rows(~held), grid.only(~held), Settings(name)))
        tested, rows = grid.only(held), held[stay]
        found = warner.risks(tested)
        risks[rows], alerts[rows] = np.nan_to_num(found), warner.alerts(tested, found)
        show(title, held)
    show("together", np.ones(len(examples), bool))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--speed", metavar="BASELINE_SCRIPT", type=Path)
    parser.add_argument("--cross-validate", metavar="METHOD", nargs="+", default=[])
    parser.add_argument("--transfer", metavar="METHOD", nargs="+", default=[])
    arguments = parser.parse_args()
    if arguments.speed:
        speed(arguments.folder / "training_setA.tar.gz", arguments.speed)
    if not (arguments.cross_validate or arguments.transfer):
        return
    examples, grid = gather_hours(find_outcome(SEPSIS_ONSET), read_records([arguments.folder]))
    unused = holdout(examples.labels, examples.patients, seed=0)
    at_b = (examples.stays["hospital"] == "Hospital B").to_numpy()
    fifths = {f"fold {n}": held for n, held in enumerate(folds(examples.labels, examples.patients, 0), 1)}
    for name in arguments.cross_validate:
        accuracy(name, examples, grid, fifths, unused)
    for name in arguments.transfer:
        accuracy(name, examples, grid, {"A to B": at_b, "B to A": ~at_b}, unused)


if __name__ == "__main__":
    main()
