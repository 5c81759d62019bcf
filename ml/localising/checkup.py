"""How a model is doing on the latest patients whose outcomes have arrived."""

from typing import Any

import numpy as np

from ml.evaluation.metrics import FEWEST_TO_ESTIMATE, rarer_count
from ml.evaluation.report import plain
from ml.localising.cases import Cases
from ml.localising.panel import Panel
from ml.localising.verdicts import barriers
from ml.models.model import RiskModel
from ml.models.validation import is_unseen

LATEST_STAYS = 2000
AUROC_DROP = 0.05


def checkup(model: RiskModel, cases: Cases, among: np.ndarray) -> dict[str, Any]:
    """`among` marks the cohort's stays that the model serves. Empty until enough outcomes are in."""
    cohort = cases.cohort
    eligible = np.flatnonzero(among & is_unseen(model, cohort))
    latest = eligible[np.argsort(cohort.stays["admitted_at"].to_physical().to_numpy()[eligible])]
    risks = cases.risks(model)
    judged = np.isin(cases.stay, latest[-LATEST_STAYS:]) & ~np.isnan(risks)
    if rarer_count(cohort.labels[np.unique(cases.stay[judged])]) < FEWEST_TO_ESTIMATE:
        return {}
    panel = Panel(cases, judged)
    figures = panel.estimates(panel.draws(risks))
    faults = barriers(figures, None)
    promised = (model.card.get("performance") or {}).get("auroc") or 0
    auroc, high = (figures["auroc"][name] or 1 for name in ("value", "high"))
    if high < promised and auroc < promised - AUROC_DROP:
        faults.append(f"Its AUROC is {auroc:.3f} here, against {promised:.3f} on its card.")
    return plain(panel.size | {"figures": figures, "faults": faults})
