"""Training: judge a method on patients held out, then refit it on everyone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl
import xgboost

from ml.clinical.catalogue import SITE_PREFIX
from ml.errors import InputError
from ml.evaluation.classic import ClassicScores
from ml.evaluation.metrics import rarer_count, summary
from ml.evaluation.report import Trial, plain, report
from ml.evaluation.splits import holdout, latest_patients, whole_hospitals
from ml.features.engine import Feature
from ml.learners.method import Fit, Settings
from ml.learners.registry import STUDY_METHODS, find_method
from ml.localising.drift import Profiler
from ml.localising.leaks import Column, LeakGuard, group_warning
from ml.models.examples import Examples, Watcher, gather_examples
from ml.models.model import RiskModel, probability
from ml.models.requirements import Requirements
from ml.outcomes.outcome import Outcome
from ml.outcomes.sepsis import SepsisOneYearDeath
from ml.records import Records
from ml.study.comparison import run_study
from ml.study.inputs import StudyInputs
from ml.study.predictors import all_predictors

MIN_EVENTS = 5
_LIBRARIES = ("icuweb", "numpy", "polars", "scikit-learn")


@dataclass(frozen=True)
class Trained:
    model: RiskModel
    # Plain JSON about the patients held out. It stays at the site and is not part of the model file.
    report: dict[str, Any]
    # `stay_id, label, held_out` for the whole cohort.
    cohort: pl.DataFrame
    # The model that the report describes, if `model` was then refitted on everyone.
    trial: RiskModel | None = None


def fit_model(examples: Examples, settings: Settings) -> RiskModel:
    examples = examples.without_empty_columns()
    if not examples.features:
        raise InputError(f"The eligible stays have none of the inputs of the method {settings.method}.")
    return model_of(examples, settings, find_method(settings, examples.outcome).fit(examples, settings))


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
        "libraries": {name: version(name) for name in _LIBRARIES} | {"xgboost": xgboost.__version__},
    }
    requirements = Requirements.learn(fit.features, examples.columns(fit.features).matrix)
    trained_on = frozenset(examples.stays["fingerprint"])
    return RiskModel(examples.outcome.name, fit.features, fit.scorer, requirements, card, trained_on)


def examples_for(
    outcome: Outcome, parts: Iterable[Records], settings: Settings, watchers: Sequence[Watcher] = ()
) -> Examples:
    method = find_method(settings, outcome)

    def choose(variables: Sequence[str]) -> list[Feature]:
        return [f for f in method.features(outcome, variables) if settings.allows(f.variable)]

    return gather_examples(outcome, parts, choose, watchers)


def checked_holdout(examples: Examples, settings: Settings) -> np.ndarray:
    events = int(examples.labels.sum())
    if rarer_count(examples.labels) < MIN_EVENTS:
        raise InputError(
            f"{events} of the {len(examples)} eligible stays had the outcome; training needs at least "
            f"{MIN_EVENTS} with it and {MIN_EVENTS} without."
        )
    match settings.split:
        case "time":
            held_out = latest_patients(examples.stays)
        case "hospital":
            held_out = whole_hospitals(examples.stays, settings.seed)
        case _:
            held_out = holdout(examples.labels, examples.patients, settings.seed)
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
    profiler = Profiler()
    if outcome.is_hourly:
        from ml.hourly.training import train_hourly

        trained = train_hourly(outcome, profiler.watching(parts), settings, say)
    else:
        trained = _train_once(outcome, profiler.watching(parts), settings, say)
    trained.model.card["profile"] = profiler.profile(trained.model.card["inputs"])
    return trained


def _train_once(
    outcome: Outcome, parts: Iterable[Records], settings: Settings, say: Callable[[str], None]
) -> Trained:
    """For an outcome that is predicted once a stay."""
    outcome = outcome.under(asdict(settings))
    classic, study = ClassicScores(outcome.own_scores), StudyInputs(all_predictors(outcome.hours))
    is_study = isinstance(outcome, SepsisOneYearDeath) or settings.method in STUDY_METHODS
    guard = LeakGuard()
    watchers = [classic.watch, guard.watch, *([study.watch] if is_study else [])]
    examples = examples_for(outcome, parts, settings, watchers)
    held_out, events = checked_holdout(examples, settings), examples.labels.sum()
    admitted = guard.admit(examples, ~held_out, settings)
    examples = admitted.examples
    if admitted.left_out:
        say(f"Left out, of the site's own columns: {', '.join(c['label'] for c in admitted.left_out)}.")

    say(f"{len(examples):,} stays qualify, with {events:,} events. Fitting on 70% of the patients.")
    trial = Trial(examples, held_out, fit_model(examples.rows(~held_out), settings), settings.seed)
    say("Judging the model and the classic scores on the other 30%.")
    findings = report(trial, classic)
    findings["study"] = run_study(trial, study, settings, say) if is_study else None

    findings["left_out"] = admitted.left_out
    if warning := leak_warning(trial, admitted.columns, settings, say):
        findings["cautions"].append(warning)

    say("Refitting on every patient.")
    model = fit_model(examples, settings)
    model.card["leak_warning"] = warning
    model.card["performance"] = findings["performance"]
    model.card["too_small"] = findings["too_small"]
    cohort = examples.stays.select("stay_id", "label", held_out=held_out)
    return Trained(model, plain(findings), cohort, trial.model)


def leak_warning(
    trial: Trial, columns: Sequence[Column], settings: Settings, say: Callable[[str], None]
) -> str:
    """Columns that each look harmless can still give the answer away together."""
    read = [column for column in columns if column.name in trial.model.card["inputs"]]
    if not read or not rarer_count(trial.test.labels):
        return ""
    standard = [f for f in trial.examples.features if not f.variable.startswith(SITE_PREFIX)]
    say("Fitting again without the site's own columns, to see how much they add.")
    try:
        model = fit_model(trial.training.columns(standard), settings)
        risks = probability(model.scorer.log_odds(trial.test.columns(model.features).matrix))
    except InputError:
        # Nothing else was measured, so all that the model knows comes from these columns.
        risks = np.full(len(trial.test), 0.5)
    return group_warning(read, *(summary(trial.test.labels, each)["auroc"] for each in (trial.risks, risks)))
