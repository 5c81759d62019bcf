"""The ward board: a row per occupied bed."""

from collections import defaultdict
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.utils import timezone

from apps.bedside.models import Prediction, Snapshot
from apps.bedside.observations import TRENDED
from apps.bedside.pages.beds import UnitChoice, in_bed_order, matching, page_of, stays_on
from apps.bedside.pages.columns import COLUMNS, board_models
from apps.bedside.pages.readings import Reading, Readings
from apps.patients.models import Stay

_SEPSIS_YEAR = "sepsis-one-year-death"
_UNREAD = (
    "snapshot__scores",
    "sepsis_watch__in_episode",
    "sepsis_watch__first_risks",
    "sepsis_watch__alert__changes",
)


class Bed:
    def __init__(self, stay: Stay, predictions: dict[str, Prediction]) -> None:
        self.stay, self.readings = stay, Readings(stay)
        self.snapshot: Snapshot | None = getattr(stay, "snapshot", None)
        self.totals = self.snapshot.score_totals if self.snapshot else {}
        self.sepsis = getattr(stay, "sepsis_watch", None)
        self.day = (timezone.now() - stay.admitted_at).days + 1
        self.is_out_of_date = self.snapshot.is_out_of_date if self.snapshot else stay.scores_are_overdue

        known = {outcome: one for outcome, one in predictions.items() if one.risk is not None}
        self.first_day = predictions.get("hospital-death-24h")
        self.has_second_day = "hospital-death-48h" in known
        self.hospital_death = known.get("hospital-death-48h", self.first_day)
        self.has_sepsis_model = _SEPSIS_YEAR in known
        self.one_year_death = (
            known.get(_SEPSIS_YEAR) or predictions.get("one-year-death") or predictions.get(_SEPSIS_YEAR)
        )

    @property
    def trends(self) -> list[tuple[str, Reading | None]]:
        return [(name, self.readings.get(name)) for name in TRENDED]


class Board:
    def __init__(self, choice: UnitChoice, *, sort: str, page: str | None, search: str) -> None:
        self._choice, self._descending = choice, sort.startswith("-")
        self._column = next((one for one in COLUMNS if one.key == sort.removeprefix("-")), COLUMNS[0])
        self.is_search = bool(search.strip())
        # Whoever looks for a patient may not know the unit.
        among = replace(choice, unit=None) if self.is_search else choice
        self.names_units = among.is_several

        keys = in_bed_order(among)
        if self.is_search:
            keys, page = list(filter(matching(among.in_beds, search).__contains__, keys)), None
        self.page = page_of(self._column.sort(keys, among.in_beds, descending=self._descending), page)
        rows = among.stays.select_related("admission__patient", "unit", "snapshot", "sepsis_watch__alert")
        stays = stays_on(self.page, rows.defer(*_UNREAD))

        versions = board_models().defer("card").in_bulk()
        current = Prediction.objects.filter(stay__in=stays, is_current=True, model__in=versions)
        predictions: dict[int, dict[str, Prediction]] = defaultdict(dict)
        for prediction in current.defer("inputs", "explanation"):
            predictions[prediction.stay_id][versions[prediction.model_id].outcome] = prediction

        self.uses_unvalidated = any(version.is_unvalidated for version in versions.values())
        self.beds = [Bed(stay, predictions[stay.pk]) for stay in stays]

    @property
    def out_of_date(self) -> int:
        return sum(bed.is_out_of_date for bed in self.beds)

    @property
    def headers(self) -> list[dict[str, Any]]:
        headers = []
        for column in COLUMNS:
            is_sorted = column is self._column
            descending = not self._descending if is_sorted else column.highest_first
            query = urlencode({"sort": "-" * descending + column.key, "unit": self._choice.key})
            order = ("descending" if self._descending else "ascending") if is_sorted else ""
            headers.append({"column": column, "order": order, "query": query})
        return headers
