"""A discharge model's answer for patients still in the ICU: the risk were they to leave now."""

import math
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from ml.discharge.support import COMFORT_CARE, organ_support, treatment_limit
from ml.discharge.uncertainty import Uncertainty
from ml.features.asof import AsOf
from ml.features.engine import Feature, compute_features
from ml.models.explanation import explain
from ml.models.model import RiskModel
from ml.outcomes.episodes import IN_STEP_DOWN
from ml.outcomes.readmission import AfterDischarge
from ml.records import Records

COURSE_HOURS = (72, 60, 48, 36, 24, 12, 0)
# Without a vital sign for this long, the chart no longer says how the patient is.
SILENT_HOURS = 4
_VITALS = ("heart_rate", "mean_bp", "respiratory_rate", "spo2")
_STEP_DOWN = "Not applicable in a step-down unit: the model learned only from ICU discharges."


class Course:
    """Some stays as of now and of the last days. `records` hold their whole episodes, merged."""

    def __init__(self, records: Records, moments: pl.DataFrame) -> None:
        before = pl.DataFrame({"before": [timedelta(hours=hours) for hours in COURSE_HOURS]})
        rows = moments.join(before, how="cross", maintain_order="left_right")
        self.view = AsOf(records, rows.with_columns(pl.col("moment") - pl.col("before")))
        self._in_step_down = rows["stay_id"].is_in(records.stays.filter(IN_STEP_DOWN)["stay_id"].implode())
        self._now = slice(len(COURSE_HOURS) - 1, None, len(COURSE_HOURS))

    def risks(self, model: RiskModel) -> list[dict[str, Any]]:
        """For each stay, a `risk` with its interval, course and explanation, or else a `reason`."""
        matrix = compute_features(self.view, model.features)
        unmet = model.requirements.unmet(model.features, matrix)
        reasons = [outside or lacking for outside, lacking in zip(self._outside(model), unmet, strict=True)]
        risks = np.where([reason is None for reason in reasons], model.risks(matrix), np.nan)
        learned = model.card["details"].get("uncertainty")
        answers = []
        for course, reason, inputs, explanation in zip(
            risks.reshape(-1, len(COURSE_HOURS)),
            reasons[self._now],
            matrix[self._now],
            explain(model, matrix[self._now], [None] * len(matrix[self._now])),
            strict=True,
        ):
            risk = _known(course[-1])
            low, high = Uncertainty(**learned).interval(risk) if risk and learned else (None, None)
            names = (feature.name for feature in model.features)
            answers.append(
                {
                    "risk": risk,
                    "low": low,
                    "high": high,
                    "reason": reason,
                    "course": list(map(_known, course)),
                    "inputs": dict(zip(names, map(_known, inputs), strict=True)),
                    "explanation": None if reason else explanation,
                }
            )
        return answers

    def _outside(self, model: RiskModel) -> list[str | None]:
        """For each row, why the patient is not one of those that the model learned from."""
        view, outcome = self.view, model.target
        assert isinstance(outcome, AfterDischarge)
        is_silent = np.isnan([Feature(name, "last", SILENT_HOURS).values(view) for name in _VITALS]).all(
            axis=0
        )
        is_short = view.fact("hours_in_icu") < outcome.shortest_hours
        rules = {
            _STEP_DOWN: self._in_step_down.to_numpy(),
            "Comfort care: the model did not learn from palliative discharges.": treatment_limit(view)
            == COMFORT_CARE,
            f"In the ICU under {outcome.shortest_hours} h: the model learned from longer stays.": is_short,
            f"No vital signs in the last {SILENT_HOURS} h.": is_silent,
        }
        return [
            f"Not a candidate: {' and '.join(support)}."
            if support
            else next((reason for reason, applies in rules.items() if applies[row]), None)
            for row, support in enumerate(organ_support(view))
        ]


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
