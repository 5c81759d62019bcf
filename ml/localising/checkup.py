"""How a model is doing on the latest patients whose outcomes have arrived."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np

from ml.evaluation.metrics import FEWEST_TO_ESTIMATE, rarer_count
from ml.evaluation.report import plain
from ml.localising.cases import Cases
from ml.localising.panel import Panel
from ml.localising.replay import History, risks_at_the_time
from ml.localising.verdicts import barriers
from ml.localising.ways import CANDIDATE, CURRENT, judge_ways
from ml.models.model import RiskModel
from ml.models.validation import is_unseen
from ml.outcomes.mortality import HospitalDeath, OneYearDeath
from ml.outcomes.outcome import Outcome
from ml.outcomes.readmission import AfterDischarge

AUROC_DROP = 0.05
_DAYS_TO_KNOW = {OneYearDeath: 365, HospitalDeath: 28, AfterDischarge: 14}


def time_to_know(outcome: Outcome) -> timedelta:
    """Of later admissions only the quick outcomes are in, and those are no fair sample."""
    return timedelta(
        days=next((days for kind, days in _DAYS_TO_KNOW.items() if isinstance(outcome, kind)), 0)
    )


def checkup(model: RiskModel, cases: Cases, among: np.ndarray) -> dict[str, Any]:
    """`among` marks the cohort's stays to judge on. Empty until enough outcomes are in."""
    risks = cases.risks(model)
    panel = _panel(cases, among & is_unseen(model, cases.cohort), ~np.isnan(risks))
    if panel is None:
        return {}
    figures = panel.estimates(panel.draws(risks))
    faults = barriers(figures, None)
    promised = (model.card.get("performance") or {}).get("auroc") or 0
    auroc, high = (figures["auroc"][name] or 1 for name in ("value", "high"))
    if high < promised and auroc < promised - AUROC_DROP:
        faults.append(f"Its AUROC is {auroc:.3f} here, against {promised:.3f} on its card.")
    return plain(panel.size | {"figures": figures, "faults": faults})


def head_to_head(
    shadow: RiskModel, current: RiskModel, cases: Cases, among: np.ndarray, parts: Iterable[History]
) -> dict[str, Any]:
    """Both on the same patients, whom neither learned from, and on only what had arrived at the time."""
    before, after = risks_at_the_time([current, shadow], cases, parts)
    unseen = among & is_unseen(shadow, cases.cohort) & is_unseen(current, cases.cohort)
    panel = _panel(cases, unseen, ~np.isnan(before + after))
    return plain(judge_ways(panel, {CURRENT: before, CANDIDATE: after})) if panel else {}


def _panel(cases: Cases, stays: np.ndarray, scored: np.ndarray) -> Panel | None:
    judged = stays[cases.stay] & scored
    is_enough = rarer_count(cases.cohort.labels[np.unique(cases.stay[judged])]) >= FEWEST_TO_ESTIMATE
    return Panel(cases, judged) if is_enough and rarer_count(cases.labels[judged]) else None
