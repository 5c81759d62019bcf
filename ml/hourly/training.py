"""Training and judging an hourly model. The patients are split as for every other outcome."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from importlib import import_module
from typing import Any

import numpy as np

from ml.errors import InputError
from ml.evaluation import cohort
from ml.evaluation.cautions import is_too_small
from ml.evaluation.metrics import summary
from ml.evaluation.report import plain
from ml.hourly.alerting import Alerting
from ml.hourly.cohort import before_onset, from_onset, gather_hours, labels_of
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod
from ml.hourly.signals import inputs_of
from ml.hourly.tradeoff import comparator_figures, curve, point_at, ward_threshold
from ml.hourly.utility import utility
from ml.hourly.warner import Warner, bedside_risks
from ml.learners.method import Settings
from ml.learners.registry import HOURLY_METHODS
from ml.models.examples import Examples
from ml.models.model import RiskModel
from ml.models.training import Trained, checked_holdout, model_of
from ml.models.validation import unseen_by
from ml.outcomes.outcome import Exclusion, Outcome
from ml.outcomes.registry import find_outcome
from ml.outcomes.sepsis_onset import UNLABELLED, SepsisOnset
from ml.records import Records

_FEWEST_FOR_A_TRADE_OFF = 20
_TOO_SMALL = "Too few septic patients were held out for these figures to be trusted."
_READS_THE_CLOCK = (
    "This method reads how long the patient has been in the ICU, so it alerts on any long stay. "
    "It is for comparing with the Challenge's results; use the method best on a ward."
)


def hourly_method(name: str) -> HourlyMethod:
    if name not in HOURLY_METHODS:
        raise InputError(
            f"An hourly outcome has no method '{name}'; choose from {', '.join(HOURLY_METHODS)}."
        )
    module, _, attribute = HOURLY_METHODS[name].module.partition(":")
    return getattr(import_module(module), attribute)


def fit_hourly(examples: Examples, grid: Grid, settings: Settings) -> RiskModel:
    fit = hourly_method(settings.method).fit(grid, settings)
    # The stay-level examples hold only the age, which is all that the requirements are learned from.
    model = model_of(examples, settings, replace(fit, features=examples.features))
    model.card["inputs"] = inputs_of(fit.features)
    return replace(model, features=fit.features)


def train_hourly(
    outcome: Outcome, parts: Iterable[Records], settings: Settings, say: Callable[[str], None]
) -> Trained:
    method = hourly_method(settings.method)
    if settings.variables is not None:
        raise InputError("An hourly method chooses its own inputs; leave the variables unchosen.")
    examples, grid = gather_hours(outcome, parts)
    held_out = checked_holdout(examples, settings)
    say(f"{len(examples):,} stays qualify, with {examples.labels.sum():,} onsets. Fitting on 70% of them.")
    trial = fit_hourly(examples.rows(~held_out), grid.only(~held_out), settings)
    say("Judging the model, SIRS, qSOFA and NEWS2 on the other 30%.")
    performance, too_small = judge(trial, grid.only(held_out)), is_too_small(examples.labels[held_out])
    report = {
        "outcome": asdict(outcome),
        "too_small": too_small,
        "cautions": [_TOO_SMALL] * too_small + [_READS_THE_CLOCK] * (not method.for_bedside),
        "cohort": cohort.describe(examples),
        "split": {
            "training": cohort.size(examples.stays.filter(~held_out)),
            "held_out": cohort.size(examples.stays.filter(held_out)),
        },
        "performance": performance,
        "hourly": True,
    }

    say("Refitting on every patient.")
    model = fit_hourly(examples, grid, settings)
    model.card.update(performance=plain(performance), too_small=too_small)
    return Trained(model, plain(report), examples.stays.select("stay_id", "label", held_out=held_out), trial)


def judge(model: RiskModel, grid: Grid) -> dict[str, Any]:
    """`stays` and `events` count stays. Risks are judged hour by hour, for a bedside model until onset.

    `alerts` are those that a ward with no budget of its own would get, whatever the method.
    """
    warner, hours = Warner(model), from_onset(grid)
    risks = warner.risks(grid)
    alerts, at_risk = warner.alerts(grid, risks), before_onset(grid)
    on_ward = Alerting(at_risk, bedside_risks(at_risk, risks[hours < 0], model.requirements.youngest))
    judged = ~np.isnan(risks) & ((hours < 0) | (not warner.is_for_bedside))
    return summary(labels_of(grid)[judged], risks[judged]) | {
        "stays": grid.stays.height,
        "events": int(grid.stays["label"].sum()),
        "hours": int(judged.sum()),
        "utility": utility(hours, alerts),
        "threshold": warner.threshold,
        "alerts": point_at(on_ward, ward_threshold(model.card["details"])),
        "comparators": comparator_figures(at_risk),
    }


class _LabelledOrNot(SepsisOnset):
    """Stays that cannot be labelled still show how many alerts there would be."""

    def exclusions(self) -> list[Exclusion]:
        return [exclusion for exclusion in super().exclusions() if exclusion[0] != UNLABELLED]


def trade_off(model: RiskModel, parts: Iterable[Records], in_use: float) -> dict[str, Any]:
    """The bedside's alerts at the threshold in use and at others, on patients that are new to the model."""
    examples, grid = gather_hours(_LabelledOrNot(**asdict(find_outcome(model.outcome))), parts)
    grid = before_onset(grid.only(unseen_by(model, examples)))
    risks = Warner(model).risks(grid, at_bedside=True)
    scored = grid.timeline.stays_with(~np.isnan(risks))
    if scored.sum() < _FEWEST_FOR_A_TRADE_OFF:
        raise InputError(
            f"Only {scored.sum()} stays can be scored; a budget needs at least {_FEWEST_FOR_A_TRADE_OFF}."
        )
    grid, risks = grid.only(scored), risks[scored[grid.timeline.stay]]
    labels = grid.stays["label"].to_numpy()
    size = {"stays": len(labels), "events": labels.sum(), "too_small": is_too_small(labels)}
    alerting = Alerting(grid, risks)
    points = {"curve": curve(alerting), "in_use": point_at(alerting, in_use)}
    return plain(size | points | {"comparators": comparator_figures(grid)})


def validate_hourly(model: RiskModel, parts: Iterable[Records]) -> dict[str, Any]:
    examples, grid = gather_hours(find_outcome(model.outcome), parts)
    unseen = unseen_by(model, examples)
    return judge(model, grid.only(unseen)) | {
        "trained_on_left_out": int((~unseen).sum()),
        "not_eligible": sum(examples.excluded.values()),
    }
