"""Training: judge a method on patients held out, then refit it on everyone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.evaluation.classic import ClassicScores
from ml.evaluation.metrics import rarer_count
from ml.evaluation.report import Trial, plain, report
from ml.evaluation.splits import holdout
from ml.features.engine import Feature
from ml.learners.method import Fit, Settings
from ml.learners.registry import STUDY_METHODS, find_method
from ml.models.examples import Examples, Watcher, gather_examples
from ml.models.model import RiskModel
from ml.models.requirements import Requirements
from ml.outcomes.outcome import Outcome
from ml.outcomes.sepsis import SepsisOneYearDeath
from ml.records import Records
from ml.study.comparison import run_study
from ml.study.inputs import StudyInputs
from ml.study.predictors import all_predictors

MIN_EVENTS = 5


@dataclass(frozen=True)
class Trained:
    model: RiskModel
    # Plain JSON about the patients held out. It stays at the site and is not part of the model file.
    report: dict[str, Any]
    # `stay_id, label, held_out` for the whole cohort.
    cohort: pl.DataFrame


def fit_model(examples: Examples, settings: Settings) -> RiskModel:
    examples = examples.without_empty_columns()
    if not examples.features:
        raise InputError(f"The eligible stays have none of the inputs of the method {settings.method}.")
    return model_of(
        examples, settings, find_method(settings.method, examples.outcome).fit(examples, settings)
    )


def model_of(examples: Examples, settings: Settings, fit: Fit) -> RiskModel:
    card = {
        "method": settings.method,
        "settings": asdict(settings),
        "population": examples.outcome.population,
        "stays": len(examples),
        "events": int(examples.labels.sum()),
        "excluded": examples.excluded,
        "inputs": sorted({feature.variable for feature in fit.features}),
        "details": fit.details,
        "libraries": {name: version(name) for name in ("icuweb", "numpy", "scikit-learn")},
    }
    requirements = Requirements.learn(fit.features, examples.columns(fit.features).matrix)
    trained_on = frozenset(examples.stays["fingerprint"])
    return RiskModel(examples.outcome.name, fit.features, fit.scorer, requirements, card, trained_on)


def examples_for(
    outcome: Outcome, parts: Iterable[Records], settings: Settings, watchers: Sequence[Watcher] = ()
) -> Examples:
    method = find_method(settings.method, outcome)

    def choose(variables: Sequence[str]) -> list[Feature]:
        allowed = settings.variables
        return [f for f in method.features(outcome, variables) if allowed is None or f.variable in allowed]

    return gather_examples(outcome, parts, choose, watchers)


def checked_holdout(examples: Examples, seed: int) -> np.ndarray:
    events = int(examples.labels.sum())
    if rarer_count(examples.labels) < MIN_EVENTS:
        raise InputError(
            f"{events} of the {len(examples)} eligible stays had the outcome; training needs at least "
            f"{MIN_EVENTS} with it and {MIN_EVENTS} without."
        )
    held_out = holdout(examples.labels, examples.patients, seed)
    if held_out.all() or not held_out.any() or not rarer_count(examples.labels[~held_out]):
        raise InputError(
            f"The {len(examples)} eligible stays come from too few patients to hold some out; add more."
        )
    return held_out


def train(
    outcome: Outcome,
    parts: Iterable[Records],
    settings: Settings,
    say: Callable[[str], None] = lambda _: None,
) -> Trained:
    if outcome.is_hourly:
        from ml.hourly.training import train_hourly

        return train_hourly(outcome, parts, settings, say)
    outcome = outcome.under(asdict(settings))
    classic, study = ClassicScores(outcome.own_scores), StudyInputs(all_predictors(outcome.hours))
    is_study = isinstance(outcome, SepsisOneYearDeath) or settings.method in STUDY_METHODS
    say("Reading the dataset.")
    examples = examples_for(outcome, parts, settings, [classic.watch, *([study.watch] if is_study else [])])
    held_out, events = checked_holdout(examples, settings.seed), examples.labels.sum()

    say(f"{len(examples):,} stays qualify, with {events:,} events. Fitting on 70% of the patients.")
    trial = Trial(examples, held_out, fit_model(examples.rows(~held_out), settings), settings.seed)
    say("Judging the model and the classic scores on the other 30%.")
    findings = report(trial, classic)
    findings["study"] = run_study(trial, study, settings, say) if is_study else None

    say("Refitting on every patient.")
    model = fit_model(examples, settings)
    model.card["performance"] = findings["performance"]
    model.card["too_small"] = findings["too_small"]
    return Trained(model, plain(findings), examples.stays.select("stay_id", "label", held_out=held_out))
