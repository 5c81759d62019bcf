"""Refitting only a model's level and spread. It is a line in log-odds, so explanations still add up."""

from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from ml.arrays import Floats
from ml.discharge.uncertainty import Uncertainty
from ml.evaluation.metrics import calibration_line, calibration_slope, log_odds_of, rarer_count
from ml.evaluation.splits import folds, holdout
from ml.localising.cases import Cases
from ml.models.blend import Blend
from ml.models.model import RiskModel
from ml.models.validation import is_unseen

# Ten stays of the rarer outcome for each of the line's two numbers.
FEWEST_TO_RECALIBRATE = 20
# Any flatter and the model's order means next to nothing here.
_LOWEST_SLOPE = 0.1


def recalibrated(model: RiskModel, slope: float, intercept: float) -> RiskModel:
    scorer: Any = model.scorer
    if isinstance(scorer, Blend):
        scorer = scorer.calibrated(slope, intercept)
    else:
        scorer = replace(scorer, slope=slope * scorer.slope, intercept=slope * scorer.intercept + intercept)
    card: dict[str, Any] = deepcopy(model.card) | {"recalibration": {"slope": slope, "intercept": intercept}}
    if model.target.is_hourly:
        # Thresholds move with the risks, so the same hours alert.
        for point in (card["details"], *card["details"]["curve"]):
            point["threshold"] = float(expit(slope * log_odds_of(point["threshold"]) + intercept))
    if spread := card["details"].get("uncertainty"):
        spread["centre"] = slope * spread["centre"] + intercept
        spread.update({name: slope**2 * spread[name] for name in ("level", "refit")})
    return replace(model, scorer=scorer, card=card)


@dataclass(frozen=True)
class Recalibration:
    # Fitted on every patient that the original had not seen, and on the usual 70% of those.
    model: RiskModel
    trial: RiskModel
    # For each case, from a line fitted without its patient.
    risks: Floats

    @classmethod
    def of(cls, model: RiskModel, cases: Cases, risks: Floats) -> Self | None:
        """None if the patients are too few, or the model does not rank them."""
        cohort, log_odds = cases.cohort, log_odds_of(risks)
        usable = is_unseen(model, cohort) & (np.bincount(cases.stay, ~np.isnan(risks), len(cohort)) > 0)
        if rarer_count(cohort.labels[usable]) < FEWEST_TO_RECALIBRATE:
            return None
        left_out = folds(cohort.labels, cohort.patients, 0)
        training = ~holdout(cohort.labels, cohort.patients, 0)
        lines = []
        for stays in (usable, usable & training, *(usable & ~fold for fold in left_out)):
            rows = stays[cases.stay] & ~np.isnan(risks)
            if (calibration_slope(cases.labels[rows], risks[rows]) or 0) < _LOWEST_SLOPE:
                return None
            lines.append(calibration_line(cases.labels[rows], log_odds[rows]))

        def fitted(line: tuple[float, float], stays: np.ndarray) -> RiskModel:
            seen = model.trained_on | set(cohort.stays["fingerprint"].filter(stays))
            moved = replace(recalibrated(model, *line), trained_on=seen)
            if before := moved.card["details"].get("uncertainty"):
                # The new line is as sure as these stays make it; the ranking is no surer than it was.
                here = line[0] * log_odds[stays] + line[1]
                after = replace(Uncertainty.learn(here, here[np.newaxis]), refit=before["refit"])
                moved.card["details"]["uncertainty"] = asdict(after)
            return moved

        slope, intercept = np.array(lines[2:])[np.argmax(left_out, axis=0)[cases.stay]].T
        return cls(
            fitted(lines[0], usable), fitted(lines[1], usable & training), expit(slope * log_odds + intercept)
        )
