"""Score tables against FasterRisk: trained on PhysioNet 2012 set A, tested on set B, one thread, CPU time.

FasterRisk is installed from PyPI into a temporary environment, and chooses among exactly our candidate
columns with its default settings. It takes a few minutes.

    uv run python benchmarks/score_tables.py [--data DIR] [--only accuracy|scale]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from ml.learners.method import Settings
from ml.models.examples import Examples, gather_examples
from ml.models.training import examples_for
from ml.outcomes.registry import find_outcome
from ml.sources.reading import read_records
from ml.tables.cuts import round_cuts
from ml.tables.inputs import describe, usable
from ml.tables.logistic import sigmoid
from ml.tables.logit_omp import LogitOMPClassifier
from ml.tables.score_table import ScoreTableClassifier, believable_sides, search_tables
from ml.tables.teacher import teach
from ml.tables.thresholds import Thresholds

HERE = Path(__file__).resolve().parent
OPEN_DATA = Path(os.environ.get("ICUWEB_OPEN_DATA", HERE.parent.parent / "shared" / "data"))
OUTCOMES = ("hospital-death-48h", "hospital-death-24h", "one-year-death")
SIZES = (10, 20)
RESAMPLES = 300
FASTERRISK = ["uv", "run", "-q", "--isolated", "--no-project", "-p", "3.11", "--with", "fasterrisk==0.1.10"]

T = TypeVar("T")


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def fasterrisk(training: Examples, thresholds: Thresholds, terms: int) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as scratch:
        problem = f"{scratch}/problem.npz"
        np.savez(problem, indicators=thresholds.indicators(range(len(thresholds))), labels=training.labels)
        command = [*FASTERRISK, "python", HERE / "score_tables_fasterrisk.py", problem, str(terms)]
        result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return np.array(result["points"]).astype(int), result["seconds"]


def unconstrained(training: Examples, test: Examples, terms: int) -> np.ndarray:
    """Any cut-point, either direction, and points for whether a value was measured at all."""
    seen, unseen = (np.hstack([e.matrix, np.isnan(e.matrix)]) for e in (training, test))
    return ScoreTableClassifier(terms, cv=None).fit(seen, training.labels).totals(unseen)


def contest(training: Examples, test: Examples, terms: int) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Each learner's totals on the test stays, and the timings."""
    matrix, labels = training.matrix, training.labels
    columns = [describe(feature) for feature in training.features]
    ours, whole_fit = timed(ScoreTableClassifier(terms, columns=columns).fit, matrix, labels)
    thresholds = Thresholds(matrix, columns, believable_sides)
    _, search = timed(search_tables, thresholds, teach(matrix, labels, columns, 0), [terms], None, 5)
    points, theirs = fasterrisk(training, thresholds, terms)
    chosen = np.flatnonzero(points)
    # Term by term, because FasterRisk may take both sides of one cut-point.
    rival = sum(
        bands.score(test.matrix[:, column])
        for term in chosen
        for column, bands in thresholds.fold([term], [points[term]]).items()
    )
    totals = {
        "ours": ours.totals(test.matrix),
        "FasterRisk": rival,
        "LogitOMP": LogitOMPClassifier(terms, columns=columns).fit(matrix, labels).totals(test.matrix),
        "unconstrained": unconstrained(training, test, terms),
    }
    return totals, {
        "columns": len(thresholds),
        "their negative points": int((points < 0).sum()),
        "search s": search,
        "fit s": whole_fit,
        "FasterRisk s": theirs,
    }


def accuracy(data: Path) -> None:
    set_a, set_b = (list(read_records([data / f"set-{s}.tar.gz", data / f"Outcomes-{s}.txt"])) for s in "ab")
    rows, margins = [], []
    for outcome in map(find_outcome, OUTCOMES):
        training, _ = usable(examples_for(outcome, set_a, Settings("score-table")))
        test = gather_examples(outcome, set_b, lambda _, features=training.features: features)
        test = test.columns(training.features)
        # The outcomes share their stays, so one set of resamples serves them all.
        resamples = np.random.default_rng(0).integers(len(test), size=(RESAMPLES, len(test)))
        for terms in SIZES:
            totals, timings = contest(training, test, terms)
            aurocs = {name: roc_auc_score(test.labels, total) for name, total in totals.items()}
            rows.append({"outcome": outcome.name, "terms": terms, **aurocs, **timings})
            labels, ours, theirs = test.labels, totals["ours"], totals["FasterRisk"]
            margins.append(
                [roc_auc_score(labels[r], ours[r]) - roc_auc_score(labels[r], theirs[r]) for r in resamples]
            )
    table = pl.DataFrame(rows)
    with pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=4, tbl_hide_column_data_types=True):
        print(table)
    mean = table.drop("outcome").mean().row(0, named=True)
    low, high = np.percentile(np.mean(margins, axis=0), [2.5, 97.5])
    print(f"AUROC over FasterRisk: {mean['ours'] - mean['FasterRisk']:+.4f} (95% {low:+.4f} to {high:+.4f})")
    print(f"AUROC over LogitOMP: {mean['ours'] - mean['LogitOMP']:+.4f}")
    print(f"AUROC lost to the clinical constraints: {mean['unconstrained'] - mean['ours']:+.4f}")
    for step in ("search", "fit"):
        ratios = table["FasterRisk s"] / table[f"{step} s"]
        print(f"Our {step} is {ratios.min():.0f} to {ratios.max():.0f} times as fast as FasterRisk")


def fit_synthetic(stays: int) -> str:
    random = np.random.default_rng(0)
    matrix = random.standard_normal((stays, 50), np.float32)
    labels = random.random(stays) < sigmoid(np.abs(matrix[:, :20]).sum(axis=1) / 2 - 10)
    matrix[random.random(matrix.shape, np.float32) < 0.2] = np.nan
    _, seconds = timed(ScoreTableClassifier(20).fit, matrix, labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    cuts = sum(len(round_cuts(column[~np.isnan(column)], None)) for column in matrix.T)
    return f"{stays:,} synthetic stays × {cuts:,} thresholds: {seconds:.1f} s, process peak {peak:.0f} MB"


def scale() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        print(*fresh.map(fit_synthetic, (25_000, 50_000, 100_000)), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=OPEN_DATA / "physionet2012")
    parser.add_argument("--only", choices=("accuracy", "scale"))
    arguments = parser.parse_args()
    if arguments.only != "accuracy":
        scale()
    if arguments.only != "scale":
        accuracy(arguments.data)
