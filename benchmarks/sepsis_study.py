"""The study's claims on PhysioNet 2012, as one-year death, over five 70/30 splits by patient.

Usage: python benchmarks/sepsis_study.py FOLDER, where FOLDER holds sets A and B with their outcomes.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from ml.evaluation.classic import ClassicScores
from ml.evaluation.report import Trial, report
from ml.evaluation.splits import holdout
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.training import examples_for, fit_model
from ml.outcomes.registry import find_outcome
from ml.sources.reading import read_records
from ml.study import tuned_sgb
from ml.study.inputs import StudyInputs
from ml.study.predictors import all_predictors
from ml.study.selection import Selection

SPLITS = 5


def one_split(
    examples: Examples, classic: ClassicScores, inputs: StudyInputs, settings: Settings
) -> dict[str, float]:
    held_out = holdout(examples.labels, examples.patients, settings.seed)
    trial = Trial(examples, held_out, fit_model(examples.rows(~held_out), settings), settings.seed)
    started = time.process_time()
    findings = report(trial, classic)
    report_seconds = time.process_time() - started

    training, test = inputs.of(trial.training).without_empty_columns(), inputs.of(trial.test)
    selection = Selection.learn(training, settings)
    both = selection.features(selection.by_lasso & selection.by_importance)

    def auroc(fit: Fit) -> float:
        return roc_auc_score(test.labels, fit.scorer.log_odds(test.columns(fit.features).matrix))

    return {
        "best": findings["performance"]["auroc"],
        "all": auroc(selection.full),
        "intersection": auroc(tuned_sgb.fit(training.columns(both), settings)),
        **{score["label"]: score["metrics"]["auroc"]["value"] for score in findings["scores"][:3]},
        "predictors": len(both),
        "report CPU s": report_seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    outcome, settings = find_outcome("one-year-death"), Settings()
    classic, inputs = ClassicScores(), StudyInputs(all_predictors(outcome.hours))
    parts = read_records([parser.parse_args().folder])
    examples = examples_for(outcome, parts, settings, [classic.watch, inputs.watch])

    splits = []
    for seed in range(SPLITS):
        splits.append(one_split(examples, classic, inputs, replace(settings, seed=seed)))
        if not seed:
            print("split", *(f"{name:>12}" for name in splits[0]))
        print(f"{seed:<5}", *(f"{value:12.3f}" for value in splits[-1].values()), flush=True)
    mean = {name: np.mean([split[name] for split in splits]) for name in splits[0]}
    print("mean ", *(f"{value:12.3f}" for value in mean.values()))

    most, loss = max(split["predictors"] for split in splits), mean["all"] - mean["intersection"]
    claims = {
        f"The intersection has at most 25 predictors: {most}": most <= 25,
        f"It is within 0.025 of all predictors: {loss:.3f}": loss <= 0.025,
    }
    for score, margin in (("SAPS II", 0.05), ("OASIS", 0.1), ("SOFA", 0.1)):
        gain = mean["best"] - mean[score]
        claims[f"best beats {score} by {margin}: {gain:.3f}"] = gain >= margin
    for claim, holds in claims.items():
        print("met   " if holds else "MISSED", claim)
    sys.exit(not all(claims.values()))


if __name__ == "__main__":
    main()
