"""A model, the one in use and a recalibration, on the same patients, none of whom any of them has seen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.errors import InputError
from ml.evaluation.bootstrap import Draws
from ml.evaluation.cautions import is_too_small
from ml.evaluation.cohort import groupings
from ml.evaluation.metrics import rarer_count
from ml.evaluation.report import plain
from ml.localising.cases import Cases, gather_cases
from ml.localising.drift import Profiler
from ml.localising.panel import Panel
from ml.localising.recalibration import Recalibration
from ml.localising.verdicts import barriers, is_clearly_better
from ml.models.examples import Examples
from ml.models.model import RiskModel
from ml.models.validation import is_unseen, unseen_by
from ml.records import Records

CURRENT, CANDIDATE, RECALIBRATED = "current", "candidate", "recalibrated"
_FEWEST_IN_A_GROUP = 20
_GROUPS_SHOWN = 6


@dataclass(frozen=True)
class Entrant:
    model: RiskModel
    # The same method fitted on 70% of the patients. It stands in where the model has seen them all.
    trial: RiskModel | None = None

    def for_judging(self, cohort: Examples, among: np.ndarray) -> RiskModel:
        new = is_unseen(self.model, cohort) & among
        if self.trial is None or not is_too_small(cohort.labels[new]):
            return self.model
        return self.trial if (is_unseen(self.trial, cohort) & among).sum() > 2 * new.sum() else self.model


@dataclass(frozen=True)
class Compared:
    # Plain JSON about groups of stays.
    result: dict[str, Any]
    recalibration: Recalibration | None


def compare(entrants: Mapping[str, Entrant], parts: Iterable[Records]) -> Compared:
    """`entrants` has a CANDIDATE, the CURRENT model, or both."""
    keys = [key for key in (CANDIDATE, CURRENT) if key in entrants]
    profiler = Profiler()
    models = [model for key in keys for model in (entrants[key].model, entrants[key].trial) if model]
    cases = gather_cases(models, profiler.watching(parts))
    risks, stand_ins, judged, notes = _face(cases, {key: entrants[key] for key in keys})

    # Only a model that did not learn from these data has anything to gain from being fitted to them.
    outsiders = [key for key in risks if is_unseen(entrants[key].model, cases.cohort).mean() > 0.5]
    original = next((key for key in outsiders if key not in stand_ins), None)
    recalibration = Recalibration.of(entrants[original].model, cases, risks[original]) if original else None
    if recalibration:
        risks[RECALIBRATED] = recalibration.risks
    # From the least change to the most.
    order = (CURRENT, RECALIBRATED, CANDIDATE) if original == CURRENT else (CURRENT, CANDIDATE, RECALIBRATED)

    panel = Panel(cases, judged)
    draws = {key: panel.draws(risks[key]) for key in order if key in risks}
    ways = [_way(key, panel, draws, risks) | {"by_stand_in": key in stand_ins} for key in draws]
    result = panel.size | {
        "ways": ways,
        "recommended": _recommend(ways, panel, draws),
        "recalibrates": original if recalibration else None,
        "notes": notes,
        "considered": len(cases.cohort),
        "drift": profiler.drift_from(entrants[original].model.card) if original else None,
        "drift_of": original,
    }
    return Compared(plain(result), recalibration)


def _face(
    cases: Cases, entrants: Mapping[str, Entrant]
) -> tuple[dict[str, Floats], set[str], np.ndarray, list[str]]:
    """Each entrant's risks, those that needed a stand-in, the cases fair to all, and what to tell."""
    cohort = cases.cohort
    risks: dict[str, Floats] = {}
    stand_ins, notes = set(), []
    unseen, judged = np.ones(len(cohort), bool), np.ones(len(cases.stay), bool)
    for key, entrant in entrants.items():
        model = entrant.for_judging(cohort, unseen)
        new = unseen & (is_unseen(model, cohort) if risks else unseen_by(model, cohort))
        own = cases.risks(model)
        fair = judged & new[cases.stay] & ~np.isnan(own)
        if not rarer_count(cases.labels[fair]):
            if not risks:
                raise InputError(
                    "The stays that this model can score and has not learned from do not include both "
                    "outcomes; choose a larger dataset, or one with the model's inputs."
                )
            why = "cannot score" if rarer_count(cohort.labels[new]) else "learned from"
            notes.append(f"The model in use {why} these patients, so it could not be compared on them.")
            continue
        risks[key], unseen, judged = own, new, fair
        if model is not entrant.model:
            stand_ins.add(key)
    if learned := int((~unseen).sum()):
        notes.append(f"{learned:,} stays are left out because a model learned from their patients.")
    if unscored := int(unseen.sum()) - len(np.unique(cases.stay[judged])):
        notes.append(f"{unscored:,} stays are left out because they lack a model's required inputs.")
    return risks, stand_ins, judged, notes


def _difference(panel: Panel, draws: Mapping[str, dict[str, Draws]], key: str, other: str) -> dict[str, Any]:
    return panel.estimates({name: draws[key][name] - draws[other][name] for name in ("auroc", "brier")})


def _way(
    key: str, panel: Panel, draws: Mapping[str, dict[str, Draws]], risks: Mapping[str, Floats]
) -> dict[str, Any]:
    figures, is_paired = panel.estimates(draws[key]), key != CURRENT and CURRENT in draws
    difference = _difference(panel, draws, key, CURRENT) if is_paired else None
    return {
        "key": key,
        "figures": figures,
        "difference": difference,
        "barriers": barriers(figures, difference),
        "calibration": panel.calibration(risks[key]),
        "groups": _most_changed(panel, risks[CURRENT], risks[key]) if is_paired else [],
    }


def _recommend(ways: list[dict[str, Any]], panel: Panel, draws: Mapping[str, dict[str, Draws]]) -> str | None:
    """The smallest change that is not barred and that no larger change clearly beats."""
    chosen = None
    for key in (way["key"] for way in ways if not way["barriers"]):
        if chosen is None or is_clearly_better(_difference(panel, draws, key, chosen)):
            chosen = key
    return chosen


def _most_changed(panel: Panel, before: Floats, after: Floats) -> list[dict[str, Any]]:
    cases = groupings(panel.cohort.stays)[panel.stay].with_columns(
        stay=panel.stay, before=before[panel.judged], after=after[panel.judged], observed=panel.labels
    )
    groups = (
        cases.unpivot(index=["stay", "before", "after", "observed"], variable_name="by", value_name="name")
        .group_by("by", "name")
        .agg(pl.col("before", "after", "observed").mean(), stays=pl.col("stay").n_unique())
        .filter(pl.col("stays") >= _FEWEST_IN_A_GROUP)
    )
    return groups.sort(-(pl.col("after") - pl.col("before")).abs(), "by", "name")[:_GROUPS_SHOWN].to_dicts()
