"""The morning round: a unit's patients by checklist, then by risk."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from apps.bedside.pages.beds import UnitChoice, in_bed_order, page_of, stays_on
from apps.discharge.models import Decision
from apps.discharge.sheets import RELATED, STANDINGS, Sheet, blockers, risk_of, sheet_of
from apps.patients.models import Stay

# Long enough to cover a day shift, and short enough that tomorrow's round starts clean.
_DECISION_STANDS = timedelta(hours=16)
_UNREAD = (
    *("snapshot__scores", "discharge_assessment__grounds"),
    *(f"sepsis_watch__{name}" for name in ("risks", "in_episode", "first_risks", "changes")),
)


@dataclass(frozen=True)
class Row:
    stay: Stay
    sheet: Sheet
    decision: Decision | None

    @property
    def blockers(self) -> list[dict]:
        return blockers(self.sheet)

    @property
    def swift(self) -> dict | None:
        """Someone on a ventilator can have few points, which would read as low risk."""
        is_candidate = self.sheet["is_assessed"] and not self.sheet["support"]
        return self.stay.snapshot.score_totals.get("swift") if is_candidate else None

    @property
    def has_slipped(self) -> bool:
        """Whether a patient cleared to leave stands worse on the checklist than when that was decided."""
        if not self.decision or self.decision.choice != Decision.Choice.DISCHARGE:
            return False
        order = list(STANDINGS)
        return order.index(self.sheet["standing"]) > order.index(self.decision.standing)  # type: ignore[attr-defined]


class Round:
    """More beds than fit on a page are taken as they are walked, and each page is a round of its own."""

    def __init__(self, choice: UnitChoice, page: str | None) -> None:
        self.now = timezone.now()
        self.page = page_of(in_bed_order(choice), page)
        stays = stays_on(self.page, choice.stays.select_related(*RELATED).defer(*_UNREAD))
        recent = Decision.objects.filter(stay__in=stays, decided_at__gt=self.now - _DECISION_STANDS)
        latest = recent.in_brief().order_by("stay", "-pk").distinct("stay")
        decisions = {one.stay_id: one for one in latest}
        rows = [Row(stay, sheet_of(stay, self.now), decisions.get(stay.pk)) for stay in stays]
        self.rows = sorted(rows, key=lambda row: risk_of(row.sheet) or math.inf)

    @property
    def groups(self) -> list[tuple[str, list[Row]]]:
        return [(key, [row for row in self.rows if row.sheet["standing"] == key]) for key in STANDINGS]

    @property
    def decided(self) -> int:
        return sum(row.decision is not None for row in self.rows)

    @property
    def model(self) -> dict | None:
        return next((row.sheet["combined"] for row in self.rows if row.sheet["combined"]), None)
