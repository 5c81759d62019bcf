"""Readmission after discharge on the eICU demo: the labels, and `best` against XGBoost on the same folds.

python benchmarks/readmission.py DATA_FOLDER [--repeats N] [--outcome OUTCOME]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from xgboost import XGBClassifier

from ml.discharge.leaderboard import cross_validated, examples_at_discharge, is_unlimited, mean_draws
from ml.discharge.recipes import BEST, REFERENCE, Contest
from ml.evaluation.bootstrap import Bootstrap
from ml.evaluation.splits import usable_folds
from ml.evaluation.wording import interval, number
from ml.models.examples import Examples
from ml.outcomes.readmission import DISCHARGE_OUTCOMES, READMISSION, READMISSION_OR_DEATH
from ml.outcomes.registry import find_outcome
from ml.records import Records
from ml.sources.reading import read_records


def compare_labels(parts: list[Records], folder: Path) -> None:
    theirs = pl.read_csv(folder / "cross-checks/eicu_readmission_labels.csv").select(
        pl.col("last_patientunitstayid").cast(pl.String).alias("stay_id"),
        pl.col("readmit_7d").alias(READMISSION),
        (pl.col("readmit_7d") + pl.col("died_7d_without_readmit")).alias(READMISSION_OR_DEATH),
    )
    for outcome in DISCHARGE_OUTCOMES:
        ours = outcome.judge(pl.concat(map(outcome.candidates, parts)))
        both = theirs.join(ours, on="stay_id")
        agree = (both["label"] == both[outcome.name]).sum()
        print(f"{outcome.name}: {agree} of our {ours['label'].count()} labels match their {theirs.height}.")
        for reason, count in both["reason"].drop_nulls().value_counts(sort=True).rows():
            print(f"  only theirs: {count} × {reason}")


def with_library_defaults(examples: Examples, contest: Contest) -> np.ndarray:
    risks = np.empty((contest.repeats, len(examples)))
    for seed in range(contest.repeats):
        for fitted, judged in usable_folds(examples.labels, examples.patients, seed, contest.folds):
            model = XGBClassifier(n_jobs=1).fit(examples.matrix[fitted], examples.labels[fitted])
            risks[seed, judged] = model.predict_proba(examples.matrix[judged])[:, 1]
    return risks


def compare_models(examples: Examples, contest: Contest) -> None:
    risks = {name: cross_validated(name, examples, contest) for name in (BEST, REFERENCE)}
    risks["xgboost, library defaults"] = with_library_defaults(examples, contest)
    everyone = Bootstrap.of_patients(examples.labels, examples.patients, 0)
    for title, stays in (
        ("All", np.ones(len(examples), bool)),
        ("No treatment limit", is_unlimited(examples)),
    ):
        bootstrap = everyone.only(stays)
        print(f"\n{title}: {stays.sum()} stays, {bootstrap.labels.sum()} events")
        aurocs = {name: mean_draws(bootstrap, some[:, stays])["auroc"] for name, some in risks.items()}
        aurocs["best minus xgboost"] = aurocs[BEST] - aurocs[REFERENCE]
        for name, draws in aurocs.items():
            print(f"  {name:26} AUROC {number(draws[0])} ({interval(bootstrap.estimate(draws))})")


def shuffle_labels(examples: Examples, contest: Contest) -> None:
    """Whole rows of outcomes are dealt to other patients' features, so that nothing about them is left."""
    print("\nShuffled labels")
    for recipe in (BEST, "smote+xgboost"):
        aurocs = []
        for seed in range(contest.repeats):
            shuffled = replace(examples, matrix=np.random.default_rng(seed).permutation(examples.matrix))
            (risks,) = cross_validated(recipe, shuffled, Contest(folds=3, seed=seed))
            aurocs.append(
                Bootstrap.of_patients(examples.labels, examples.patients, 0).draws(risks)["auroc"][0]
            )
        print(f"  {recipe:26} AUROC {np.mean(aurocs):.3f} (each shuffle: {', '.join(map(number, aurocs))})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--outcome", default=READMISSION_OR_DEATH)
    arguments = parser.parse_args()
    folder, contest = arguments.folder, Contest(repeats=arguments.repeats)
    parts = list(read_records([folder / "eicu-demo", folder / "eicu-demo-extra/hourly.csv.gz"]))
    compare_labels(parts, folder)
    examples = examples_at_discharge(find_outcome(arguments.outcome), parts)
    compare_models(examples, contest)
    shuffle_labels(examples, contest)


if __name__ == "__main__":
    main()
