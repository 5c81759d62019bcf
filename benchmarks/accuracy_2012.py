"""Accuracy on PhysioNet Challenge 2012: trained on set A, tested on set B, one thread, CPU time.

uv run python benchmarks/accuracy_2012.py PHYSIONET_2012_FOLDER [--recipes ...] [--outcomes ...]
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from ml.evaluation.metrics import summary
from ml.learners.method import ForOtherHospitals, Settings
from ml.models.examples import gather_examples
from ml.models.model import RiskModel, probability
from ml.models.starter_training import TRAVELLING
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import find_outcome
from ml.records import Records
from ml.sources.reading import read_records

OUTCOMES = ["hospital-death-48h", "hospital-death-24h", "one-year-death"]
RECIPES = {"best": Settings(), "starter": ForOtherHospitals(variables=TRAVELLING), "sgb": Settings("sgb")}


def milliseconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - start) / repeats


def measure(name: str, recipe: str, set_a: list[Records], set_b: list[Records]) -> str:
    outcome, settings = find_outcome(name), RECIPES[recipe]
    examples = examples_for(outcome, set_a, settings)
    start = time.process_time()
    model = fit_model(examples, settings)
    seconds = time.process_time() - start

    test = gather_examples(outcome, set_b, lambda _: model.features).columns(model.features)
    # Every stay is scored, even the few with too little data to be shown a risk, as other methods do.
    figures = summary(test.labels, probability(model.scorer.log_odds(test.matrix)))
    stored = model.to_bytes()
    return (
        f"{name:<19}{recipe:<8} AUROC {figures['auroc']:.4f}  AUPRC {figures['auprc']:.3f}  "
        f"Brier {figures['brier']:.4f}  slope {figures['calibration_slope']:.2f}  fit {seconds:.1f} s  "
        f"load {milliseconds(lambda: RiskModel.from_bytes(stored)):.0f} ms  "
        f"explain 1 row {milliseconds(lambda: model.scorer.contributions(test.matrix[:1]), 10):.1f} ms, "
        f"1,000 rows {milliseconds(lambda: model.scorer.contributions(test.matrix[:1000])):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--outcomes", nargs="+", choices=OUTCOMES, default=OUTCOMES)
    arguments = parser.parse_args()
    set_a, set_b = (
        list(read_records([arguments.folder / f"set-{x}.tar.gz", arguments.folder / f"Outcomes-{x}.txt"]))
        for x in "ab"
    )
    for recipe in arguments.recipes:
        for name in arguments.outcomes:
            print(measure(name, recipe, set_a, set_b), flush=True)


if __name__ == "__main__":
    main()
