"""A patient's current risks, each with what a physician needs in order to weigh it."""

from dataclasses import dataclass

from django.conf import settings

from apps.bedside.models import Prediction, UnitRate
from apps.bedside.pages.waterfall import Waterfall, waterfall
from apps.bedside.predictions import LANDMARKS
from apps.patients.models import Stay
from ml.clinical.catalogue import variable
from ml.outcomes.outcome import Outcome


@dataclass(frozen=True)
class RiskPanel:
    outcome: Outcome
    prediction: Prediction
    # The score table's prediction for the same outcome.
    table: Prediction | None
    unit_rate: UnitRate | None
    # What the same model showed before late or corrected data came in.
    earlier: Prediction | None

    @property
    def waterfall(self) -> Waterfall | None:
        risk = self.prediction.risk
        return None if risk is None else waterfall(self.prediction.explanation, risk)

    @property
    def training_rate(self) -> float:
        card = self.prediction.model.card
        return float(card["events"] / card["stays"])

    @property
    def not_measured(self) -> list[str]:
        entries = (
            variable(d["variable"])
            for d in self.prediction.explanation.get("drivers", ())
            if not d["measured"]
        )
        return sorted(entry.label for entry in entries)


def risk_panels(stay: Stay) -> list[RiskPanel]:
    current = stay.predictions.filter(is_current=True).select_related("model__dataset")
    by_slot = {(p.model.outcome, p.model.is_table): p for p in current}
    replaced = stay.predictions.filter(is_current=False, risk__isnull=False).only(
        "model", "stay", "risk", "computed_at"
    )
    earlier = {p.model_id: p for p in replaced.order_by("model", "-pk").distinct("model")}
    rates = {rate.outcome: rate for rate in stay.unit.rates.filter(ward=settings.WARD)}
    return [
        RiskPanel(
            outcome, prediction, by_slot.get((name, True)), rates.get(name), earlier.get(prediction.model_id)
        )
        for name, outcome in LANDMARKS.items()
        if (prediction := by_slot.get((name, False)) or by_slot.get((name, True)))
    ]


def panel_to_open(panels: list[RiskPanel], asked_for: str | None) -> RiskPanel | None:
    """The one asked for, or else the known risk that rests on the most of the stay."""
    return max(
        panels,
        key=lambda p: (p.outcome.name == asked_for, p.prediction.risk is not None and p.outcome.hours),
        default=None,
    )
