"""The builder's two long steps. Patients are split three ways: 60% fit, 20% validation, 20% final test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.evaluation.bootstrap import Bootstrap
from ml.evaluation.cautions import cautions
from ml.evaluation.classic import ClassicScores
from ml.evaluation.cohort import size
from ml.evaluation.metrics import rarer_count
from ml.evaluation.report import Trial, plain, report
from ml.evaluation.splits import folds
from ml.learners.method import Fit, Settings
from ml.localising.leaks import UNCONFIRMED, LeakGuard
from ml.models.examples import Examples
from ml.models.training import MIN_EVENTS, Trained, examples_for, leak_warning, model_of
from ml.outcomes.outcome import Outcome
from ml.records import Records
from ml.tables import logit_omp, score_table
from ml.tables.inputs import describe, reads_a_measurement, usable
from ml.tables.judging import tally
from ml.tables.limits import SIZES
from ml.tables.method import NOTHING_PREDICTS
from ml.tables.rivals import rivals
from ml.tables.table import Table
from ml.tables.workbench import Workbench

Say = Callable[[str], None]

_LEARNERS = {"score-table": score_table.learner, "logit-omp": logit_omp.learner}


@dataclass(frozen=True)
class Exploration:
    workbench: Workbench
    # Plain JSON: the split's sizes, a table of each size with its validation figures, and the rivals'.
    findings: dict[str, Any]
    # The `stay_id`s of each part.
    split: dict[str, list[str]]


def explore(
    outcome: Outcome, parts: Iterable[Records], settings: Settings, variable_set: str, say: Say
) -> Exploration:
    """Tables of many sizes, judged on the validation patients."""
    say("Reading the dataset.")
    classic, guard = ClassicScores(), LeakGuard()
    examples = examples_for(outcome, parts, settings, [classic.watch, guard.watch])
    is_test, is_validation, *_ = folds(examples.labels, examples.patients, settings.seed, count=5)
    masks = {"fit": ~is_test & ~is_validation, "validation": is_validation, "test": is_test}
    if min(rarer_count(examples.labels[mask]) for mask in masks.values()) < MIN_EVENTS:
        raise InputError(
            f"{examples.labels.sum():,} of the {len(examples):,} eligible stays had the outcome; splitting "
            f"them three ways needs about {5 * MIN_EVENTS} patients with it and {5 * MIN_EVENTS} without."
        )
    admitted = guard.admit(examples, masks["fit"], settings)
    examples = admitted.examples
    barred = [
        f"“{column['label']}” was left out. {column['reason']}"
        for column in admitted.left_out
        if column["reason"] != UNCONFIRMED
    ]
    if barred and not examples.features:
        raise InputError(" ".join([*barred, "Allow other variables."]))
    training, notes = usable(examples.rows(masks["fit"]))
    validation = examples.rows(is_validation).columns(training.features)

    say(f"Searching for tables of {SIZES[0]} to {SIZES[-1]} thresholds on {len(training):,} stays.")
    learner = _LEARNERS[settings.method](settings).set_params(columns=list(map(describe, training.features)))
    found = []
    for fitted in learner.fit_sizes(training.matrix, training.labels, SIZES, training.patients):
        chosen = [training.features[column] for column in fitted.support_]
        if reads_a_measurement(chosen):
            found.append((dict(zip(chosen, fitted.table_.bands, strict=True)), fitted.shrinkage_))
    if not found:
        raise InputError(" ".join([*barred, NOTHING_PREDICTS]))
    kept = examples.rows(~is_test).columns(list(dict.fromkeys(f for items, _ in found for f in items)))
    workbench = Workbench(kept.features, kept.matrix, kept.labels, is_validation[~is_test])
    # The search can run out of useful thresholds, and then larger sizes repeat a smaller one.
    tables = {table.scorer.terms: table for table in starmap(workbench.table, found)}
    largest = tables[max(tables)]
    model = model_of(training, settings, Fit(largest.features, largest.scorer))
    trial = Trial(examples.rows(~is_test), is_validation[~is_test], model, settings.seed)
    warning = leak_warning(trial, admitted.columns, replace(settings, terms=max(tables)), say)

    say("Fitting the other learners for comparison.")
    bootstrap = Bootstrap.of_patients(validation.labels, validation.patients, settings.seed)
    findings = {
        "split": {part: size(examples.stays.filter(mask)) for part, mask in masks.items()},
        "notes": [*barred, *notes],
        "cautions": [*cautions(examples, validation.labels, unscored=0), *filter(None, [warning])],
        "sizes": [
            {"terms": terms, "variables": len(table.variables), "table": table.to_json()}
            | workbench.judge(table)
            for terms, table in sorted(tables.items())
        ],
        "rivals": plain(rivals(training, validation, classic, variable_set, bootstrap, settings.seed)),
    }
    split = {part: examples.stays.filter(mask)["stay_id"].to_list() for part, mask in masks.items()}
    return Exploration(workbench, findings, split)


def finalise(
    table: Table,
    outcome: Outcome,
    parts: Iterable[Records],
    settings: Settings,
    variable_set: str,
    split: dict[str, list[str]],
    say: Say,
) -> Trained:
    """The table exactly as it stands, with a report on the patients who had no part in making it."""
    say("Reading the dataset.")
    classic, guard = ClassicScores(), LeakGuard()
    examples = examples_for(outcome, parts, settings, [classic.watch, guard.watch])
    examples = examples.rows(_among(examples, [stay for stays in split.values() for stay in stays]))
    is_test, is_fit = _among(examples, split["test"]), _among(examples, split["fit"])
    admitted = guard.admit(examples, is_fit, settings)
    examples = admitted.examples
    is_thinned = min(rarer_count(examples.labels[mask]) for mask in (is_test, is_fit)) < MIN_EVENTS
    if is_thinned or not set(table.features) <= set(examples.features):
        raise InputError("The dataset no longer holds what this table was built from; build it again.")

    say("Judging the table on the final test's patients.")
    training, notes = usable(examples.rows(is_fit))
    details: dict[str, Any] = {"terms": table.scorer.terms, "notes": notes}
    model = model_of(examples.rows(~is_test), settings, Fit(table.features, table.scorer, details))
    model = replace(model, requirements=table.requirements)
    trial = Trial(examples, is_test, model, settings.seed)
    if not rarer_count(trial.test.labels):
        raise InputError("Too few of the final test's stays have the measurements that this table needs.")
    findings = report(trial, classic)
    findings.update(study=None, left_out=admitted.left_out)
    if warning := leak_warning(trial, admitted.columns, settings, say):
        findings["cautions"].append(warning)
    test = trial.test.columns(training.features)
    findings["rivals"] = rivals(training, test, classic, variable_set, trial.bootstrap, settings.seed)
    findings["observed"] = tally(table.scorer.totals(trial.test.columns(table.features).matrix), test.labels)
    model.card.update(
        performance=findings["performance"], too_small=findings["too_small"], leak_warning=warning
    )
    model.card["judged_by"] = (
        f"Scoring {len(test):,} stays of patients who had no part in fitting, choosing or editing it."
    )
    return Trained(model, plain(findings), examples.stays.select("stay_id", "label", held_out=is_test))


def _among(examples: Examples, stay_ids: list[str]) -> np.ndarray:
    return examples.stays.select(pl.col("stay_id").is_in(stay_ids)).to_series().to_numpy()
