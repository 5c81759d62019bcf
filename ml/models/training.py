"""Training: judge a method on patients held out, then refit it on everyone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.evaluation.metrics import summary
from ml.evaluation.splits import holdout
from ml.features.engine import Feature
from ml.learners.method import Settings
from ml.learners.registry import find_method
from ml.models.examples import Examples, gather_examples
from ml.models.model import RiskModel
from ml.models.requirements import Requirements
from ml.outcomes.outcome import Outcome
from ml.records import Records

MIN_EVENTS = 5


@dataclass(frozen=True)
class Trained:
    model: RiskModel
    # Plain JSON about the patients held out. It stays at the site and is not part of the model file.
    report: dict[str, Any]
    # `stay_id, label, held_out` for the whole cohort.
    cohort: pl.DataFrame


def fit_model(examples: Examples, settings: Settings) -> RiskModel:
    has_values = ~np.isnan(examples.matrix).all(axis=0)
    examples = examples.columns([f for f, keep in zip(examples.features, has_values, strict=True) if keep])
    fit = find_method(settings.method).fit(examples, settings)
    card = {
        "method": settings.method,
        "settings": asdict(settings),
        "population": examples.outcome.population,
        "stays": len(examples),
        "events": int(examples.labels.sum()),
        "excluded": examples.excluded,
        "details": fit.details,
        "libraries": {name: version(name) for name in ("icuweb", "numpy", "scikit-learn")},
    }
    requirements = Requirements.learn(fit.features, examples.columns(fit.features).matrix)
    trained_on = frozenset(examples.stays["fingerprint"])
    return RiskModel(examples.outcome.name, fit.features, fit.scorer, requirements, card, trained_on)


def examples_for(outcome: Outcome, parts: Iterable[Records], settings: Settings) -> Examples:
    method = find_method(settings.method)

    def choose(variables: Sequence[str]) -> list[Feature]:
        allowed = settings.variables
        return [f for f in method.features(outcome, variables) if allowed is None or f.variable in allowed]

    return gather_examples(outcome, parts, choose)


def train(
    outcome: Outcome,
    parts: Iterable[Records],
    settings: Settings,
    say: Callable[[str], None] = lambda _: None,
) -> Trained:
    examples = examples_for(outcome, parts, settings)
    events = int(examples.labels.sum())
    if min(events, len(examples) - events) < MIN_EVENTS:
        raise InputError(
            f"{events} of the {len(examples)} eligible stays had the outcome; training needs at least "
            f"{MIN_EVENTS} with it and {MIN_EVENTS} without."
        )
    say(f"{len(examples):,} stays qualify, with {events:,} events. Fitting on 70% of the patients.")
    held_out = holdout(examples.labels, examples.patients, settings.seed)
    trial, test = fit_model(examples.rows(~held_out), settings), examples.rows(held_out)
    risks = trial.risks(test.columns(trial.features).matrix)
    known = ~np.isnan(risks)
    performance = summary(test.labels[known], risks[known])

    say("Refitting on every patient.")
    model = fit_model(examples, settings)
    model.card["performance"] = performance
    return Trained(
        model, {"performance": performance}, examples.stays.select("stay_id", "label", held_out=held_out)
    )
