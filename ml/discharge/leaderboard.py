"""Comparing recipes by repeated, patient-grouped, stratified cross-validation, and on a test split."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ml.arrays import Floats
from ml.discharge import best
from ml.discharge.features import discharge_features
from ml.discharge.recipes import BEST, REFERENCE, Contest, Recipe
from ml.discharge.toolkit.assembly import risks_by
from ml.errors import InputError
from ml.evaluation import cohort
from ml.evaluation.bootstrap import Bootstrap, Draws
from ml.evaluation.metrics import calibration_slope, rarer_count
from ml.evaluation.report import plain
from ml.evaluation.splits import holdout, usable_folds
from ml.learners.method import Settings
from ml.models.examples import Examples, gather_examples
from ml.models.model import probability
from ml.outcomes.outcome import Outcome
from ml.outcomes.readmission import DISCHARGE_OUTCOMES
from ml.records import Records

# Folds within folds within a split leave fewer than this with nothing to learn from.
FEWEST_EVENTS = 30


def examples_at_discharge(outcome: Outcome, parts: Iterable[Records]) -> Examples:
    return gather_examples(outcome, parts, discharge_features).without_empty_columns()


def risks_of(recipe: str, training: Examples, judged: Examples, seed: int) -> Floats:
    if recipe != BEST:
        return risks_by(Recipe.parse(recipe), training, judged.matrix, seed)
    fit = best.fit(training, Settings(seed=seed))
    return probability(fit.scorer.log_odds(judged.columns(fit.features).matrix))


def cross_validated(recipe: str, examples: Examples, contest: Contest) -> Floats:
    """For each repeat, every stay's risk while its patient was held out. All recipes get the same folds."""
    risks = np.full((contest.repeats, len(examples)), np.nan)
    for repeat, seed in enumerate(range(contest.seed, contest.seed + contest.repeats)):
        for fitted, judged in usable_folds(examples.labels, examples.patients, seed, contest.folds):
            risks[repeat, judged] = risks_of(recipe, examples.rows(fitted), examples.rows(judged), seed)
    return risks


def mean_draws(bootstrap: Bootstrap, risks: Floats) -> dict[str, Draws]:
    """Averaged over the repeats. The spread between repeats would ignore that they share their patients."""
    draws = [bootstrap.draws(repeat) for repeat in risks]
    return {metric: np.mean([one[metric] for one in draws], axis=0) for metric in draws[0]}


def is_unlimited(examples: Examples) -> np.ndarray:
    """The stays with no treatment limit on record at discharge."""
    return examples.stays["treatment_limit"].fill_null(0).to_numpy() == 0


def leaderboard(
    outcome: Outcome, parts: Iterable[Records], contest: Contest, say: Callable[[str], None] = lambda _: None
) -> dict[str, Any]:
    """Plain JSON, with the rows in order of cross-validated AUROC."""
    if outcome not in DISCHARGE_OUTCOMES:
        raise InputError(f"The leaderboard is for {' and '.join(one.name for one in DISCHARGE_OUTCOMES)}.")
    contest.check()
    say("Reading the dataset.")
    examples = examples_at_discharge(outcome.under(asdict(contest)), parts)
    if min(len(set(examples.patients[examples.labels == label])) for label in (0, 1)) < FEWEST_EVENTS:
        raise InputError(
            f"{examples.labels.sum()} of the {len(examples)} eligible stays had the outcome; a leaderboard "
            f"needs at least {FEWEST_EVENTS} patients with it and {FEWEST_EVENTS} without."
        )
    held_out = holdout(examples.labels, examples.patients, contest.seed)
    training, test = examples.rows(~held_out), examples.rows(held_out)
    judge = _Judge(training, test, contest)
    recipes = list(dict.fromkeys([REFERENCE, *contest.recipes]))
    rows = []
    for number, recipe in enumerate(recipes, 1):
        say(f"{number} of {len(recipes)}: {recipe}")
        rows.append(judge.row(recipe))
    return plain(
        {
            "outcome": outcome.name,
            "repeats": contest.repeats,
            "folds": contest.folds,
            "training": cohort.size(training.stays),
            "without_limits": cohort.size(training.stays.filter(is_unlimited(training))),
            "test": cohort.size(test.stays),
            "rate": training.labels.mean(),
            "rows": sorted(rows, key=lambda row: -row["auroc"]["value"]),
        }
    )


class _Judge:
    """The first recipe that it is given is the reference for the rest."""

    def __init__(self, training: Examples, test: Examples, contest: Contest) -> None:
        self._training, self._test, self._contest = training, test, contest
        self._resamples, self._test_resamples = (
            Bootstrap.of_patients(some.labels, some.patients, contest.seed) for some in (training, test)
        )
        self._reference: Draws | None = None

    def row(self, recipe: str) -> dict[str, Any]:
        labels, unlimited = self._training.labels, is_unlimited(self._training)
        risks = cross_validated(recipe, self._training, self._contest)
        tested = risks_of(recipe, self._training, self._test, self._contest.seed)
        draws = mean_draws(self._resamples, risks)
        if self._reference is None:
            self._reference = draws["auroc"]
        return {
            "recipe": recipe,
            "auroc": self._resamples.estimate(draws["auroc"]),
            "gain": self._resamples.estimate(draws["auroc"] - self._reference),
            "auprc": draws["auprc"][0],
            "brier": draws["brier"][0],
            "mean_risk": risks.mean(),
            "calibration_slope": calibration_slope(np.tile(labels, len(risks)), risks.ravel()),
            "auroc_without_limits": np.mean([roc_auc_score(labels[unlimited], r[unlimited]) for r in risks])
            if rarer_count(labels[unlimited])
            else None,
            "test_auroc": self._test_resamples.estimate(self._test_resamples.draws(tested)["auroc"]),
        }
