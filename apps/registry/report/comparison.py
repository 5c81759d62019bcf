"""A comparison as its page shows it to one user."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Abs

from apps.accounts.charts import plotly_text
from apps.accounts.models import Role, User
from apps.patients.models import Stay
from apps.registry.models import Comparison, Proposal, RiskChange
from apps.registry.report.figure import GUIDE, Plot, column, plot, share_axis
from apps.registry.report.transfer import transfer_rows

_PATIENTS_SHOWN = 8


@dataclass(frozen=True)
class Decision:
    proposal: Proposal
    way: dict[str, Any]
    changes: list[RiskChange]


class ComparisonPage:
    def __init__(self, comparison: Comparison, user: User) -> None:
        self._comparison, self._user = comparison, user
        self.ways = {key: way | self._named(key) for key, way in comparison.ways.items()}
        self.recommended = self.ways.get(comparison.result.get("recommended"))
        self.drift_of = self.ways.get(comparison.result.get("drift_of"))
        self.allowed = [way for way in self.ways.values() if not way["barriers"]]
        self.may_propose = user.role == Role.DATA_STAFF and bool(self.allowed)

    @cached_property
    def proposals(self) -> QuerySet[Proposal]:
        return self._comparison.proposals.select_related("version", "unit__hospital")

    @cached_property
    def to_decide(self) -> list[Decision]:
        if self._user.role != Role.PHYSICIAN:
            return []
        proposals = self.proposals & Proposal.objects.open().for_physician(self._user)
        return [
            Decision(proposal, self.ways[proposal.way], self._changes(proposal)) for proposal in proposals
        ]

    @property
    def most_changed(self) -> dict[str, Any] | None:
        """The way whose groups to show: the one to decide on, the recommended one, or the largest change."""
        ways = [
            *(decision.way for decision in self.to_decide),
            self.recommended,
            *reversed(self.ways.values()),
        ]
        return next((way for way in ways if way and way["groups"]), None)

    @property
    def transfer(self) -> list[tuple[str, list[str]]]:
        return transfer_rows(self._comparison.result["transfer"])

    @property
    def calibration(self) -> Plot | None:
        points = [point for way in self.ways.values() for point in way["calibration"]]
        if not points:
            return None
        top = min(1.1 * max(max(point.values()) for point in points), 1)
        lines = [
            {
                "name": plotly_text(way["label"]),
                "x": column(way["calibration"], "predicted"),
                "y": column(way["calibration"], "observed"),
                "mode": "lines+markers",
                "line": {"color": f"var(--series-{number})"},
            }
            for number, way in enumerate(self.ways.values(), start=1)
        ]
        diagonal = {"x": [0, top], "y": [0, top], "showlegend": False, **GUIDE}
        return plot([diagonal, *lines], share_axis("Predicted", top), share_axis("Observed", top), 340)

    def _named(self, key: str) -> dict[str, Any]:
        comparison = self._comparison
        if key == "recalibrated":
            original = comparison.version_of(comparison.result["recalibrates"])
            return {"label": "Recalibrated", "version": original}
        is_retrained = key == "candidate" and comparison.version.dataset_id == comparison.dataset_id
        label = "Current, as it is" if key == "current" else "Retrained" if is_retrained else "Candidate"
        return {"label": label, "version": comparison.version_of(key)}

    def _changes(self, proposal: Proposal) -> list[RiskChange]:
        stays = Stay.objects.visible_to(self._user).occupying_beds()
        stays = stays.filter(unit=proposal.unit) if proposal.unit else stays
        changes = self._comparison.risk_changes.filter(way=proposal.way, stay__in=stays)
        changes = changes.select_related("stay__admission__patient", "stay__unit")
        return list(changes.order_by(Abs(F("after") - F("before")).desc())[:_PATIENTS_SHOWN])
