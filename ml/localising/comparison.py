"""A model, the one in use and a recalibration, on the same patients, none of whom any of them has seen."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.errors import InputError
from ml.evaluation.cautions import is_too_small
from ml.evaluation.metrics import rarer_count
from ml.evaluation.report import plain
from ml.localising.cases import Cases, gather_cases
from ml.localising.drift import Profiler
from ml.localising.panel import Panel
from ml.localising.recalibration import Recalibration
from ml.localising.ways import CANDIDATE, CURRENT, RECALIBRATED, judge_ways
from ml.models.examples import Examples
from ml.models.model import RiskModel
from ml.models.validation import is_unseen, unseen_by
from ml.records import Records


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
    risks, faced, judged, notes = _face(cases, {key: entrants[key] for key in keys})
    stand_ins = {key for key, model in faced.items() if model is not entrants[key].model}

    # Only a model that did not learn from these data has anything to gain from being fitted to them.
    outsiders = [key for key in risks if is_unseen(entrants[key].model, cases.cohort).mean() > 0.5]
    original = next((key for key in outsiders if key not in stand_ins), None)
    recalibration = Recalibration.of(entrants[original].model, cases, risks[original]) if original else None
    if recalibration:
        risks[RECALIBRATED] = recalibration.risks
    # From the least change to the most.
    order = (CURRENT, RECALIBRATED, CANDIDATE) if original == CURRENT else (CURRENT, CANDIDATE, RECALIBRATED)

    clocked = [key for key, model in faced.items() if not model.card["details"].get("for_bedside", True)]
    in_order = {key: risks[key] for key in order if key in risks}
    result = judge_ways(Panel(cases, judged), in_order, original, clocked)
    for way in result["ways"]:
        way["by_stand_in"] = way["key"] in stand_ins
    local = faced.get(CANDIDATE) if CANDIDATE not in outsiders else None
    result |= {
        "recalibrates": original if recalibration else None,
        "notes": notes,
        "considered": len(cases.cohort),
        "drift": profiler.drift_from(entrants[original].model.card) if original else None,
        "drift_of": original,
        "transfer": _transfer(faced[original], local, cases, judged) if original else None,
    }
    return Compared(plain(result), recalibration)


def _face(
    cases: Cases, entrants: Mapping[str, Entrant]
) -> tuple[dict[str, Floats], dict[str, RiskModel], np.ndarray, list[str]]:
    """Each entrant's risks, the model that gave them, the cases fair to all, and what to tell."""
    cohort = cases.cohort
    risks: dict[str, Floats] = {}
    faced, notes = {}, []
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
        risks[key], faced[key], unseen, judged = own, model, new, fair
    if learned := int((~unseen).sum()):
        notes.append(f"{learned:,} stays are left out because a model learned from their patients.")
    if unscored := int(unseen.sum()) - len(np.unique(cases.stay[judged])):
        notes.append(f"{unscored:,} stays are left out because they lack a model's required inputs.")
    return risks, faced, judged, notes


def _transfer(
    outsider: RiskModel, local: RiskModel | None, cases: Cases, judged: np.ndarray
) -> dict[str, Any] | None:
    """The figures on a model's card, the same figures here, and those of a model that learned here."""
    if not (home := outsider.card.get("performance")):
        return None
    stays = np.bincount(cases.stay, judged, len(cases.cohort)) > 0
    return {
        "home": home,
        "here": cases.performance(outsider, stays),
        "local": cases.performance(local, stays) if local else None,
    }
