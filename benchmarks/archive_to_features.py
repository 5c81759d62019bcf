"""From a PhysioNet 2012 archive to the 48-hour feature matrix, in process, beside a pandas baseline.

The baseline is a script with `read_set(path)` and `features(table, hours, kind)`. Ours also checks units
and limits, accounts for every row, and computes at least as many features.

    uv run python benchmarks/archive_to_features.py PHYSIONET_2012_FOLDER BASELINE_SCRIPT
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from ml.features.asof import AsOf
from ml.features.engine import Feature, compute_features
from ml.sources.reading import read_records

ROUNDS, HOURS = 5, 48
SUMMARIES = ("mean", "min", "max", "variance", "range", "first", "last", "slope", "change", "total")
FREQUENT = ("gcs", "heart_rate", "temperature", "urine_output", "respiratory_rate", "fio2", "pf_ratio")
PRESSURES = ("systolic_bp", "diastolic_bp", "mean_bp")


def our_features(folder: Path, letter: str) -> tuple[int, ...]:
    recorded = pl.read_csv(Path(__file__).parent.parent / "ml/sources/codes/physionet2012.csv")["variable"]
    variables = [*recorded.unique(), "pf_ratio", "shock_index", "bun_creatinine_ratio"]
    features = [Feature("age"), Feature("sex")]
    features += [Feature(name, statistic, HOURS) for name in variables for statistic in SUMMARIES]
    features += [
        Feature(name, "mean", end + 12, end) for name in FREQUENT + PRESSURES for end in range(0, HOURS, 12)
    ]
    blocks = []
    for records in read_records([folder / f"set-{letter}.tar.gz", folder / f"Outcomes-{letter}.txt"]):
        moments = records.stays.select("stay_id", moment=pl.col("admitted_at") + timedelta(hours=HOURS))
        blocks.append(compute_features(AsOf(records, moments), features))
    return np.vstack(blocks).shape


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("baseline", type=Path)
    arguments = parser.parse_args()
    baseline = runpy.run_path(str(arguments.baseline))

    def baseline_features(folder: Path, letter: str) -> tuple[int, ...]:
        table, _ = baseline["read_set"](folder / f"set-{letter}.tar.gz")
        return baseline["features"](table, HOURS, "rich").shape

    contenders: dict[str, Callable[[Path, str], tuple[int, ...]]] = {
        "icuweb": our_features,
        "pandas": baseline_features,
    }
    for letter in "ab":
        timings: dict[str, list[tuple[float, float]]] = {name: [] for name in contenders}
        shapes = {}
        for _ in range(ROUNDS):
            for name, run in contenders.items():
                started, cpu = time.perf_counter(), time.process_time()
                shapes[name] = run(arguments.folder, letter)
                timings[name].append((time.perf_counter() - started, time.process_time() - cpu))
        medians = {
            name: list(map(statistics.median, zip(*rounds, strict=True))) for name, rounds in timings.items()
        }
        for name, (wall, cpu) in medians.items():
            print(f"set {letter}  {name:<7} {wall:.2f} s ({cpu:.2f} CPU s)  stays × features: {shapes[name]}")
        print(f"set {letter}  {medians['pandas'][0] / medians['icuweb'][0]:.1f}× as fast")


if __name__ == "__main__":
    main()
