"""The ward board: a row per occupied bed."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.utils import timezone

from apps.accounts.models import User
from apps.bedside.models import Prediction, Snapshot
from apps.bedside.observations import TRENDED
from apps.bedside.pages.readings import Reading, Readings
from apps.patients.models import Stay
from apps.registry.models import ModelVersion


class Bed:
    def __init__(self, stay: Stay, predictions: dict[str, Prediction]) -> None:
        self.stay, self.readings = stay, Readings(stay)
        self.snapshot: Snapshot | None = getattr(stay, "snapshot", None)
        self.totals = self.snapshot.score_totals if self.snapshot else {}
        self.sepsis = getattr(stay, "sepsis_watch", None)
        self.day = (timezone.now() - stay.admitted_at).days + 1

        self.first_day, second_day = (
            predictions.get("hospital-death-24h"),
            predictions.get("hospital-death-48h"),
        )
        self.has_second_day = second_day is not None and second_day.risk is not None
        self.hospital_death = second_day if self.has_second_day else self.first_day
        self.has_sepsis_model = "sepsis-one-year-death" in predictions
        self.one_year_death = predictions.get("sepsis-one-year-death") or predictions.get("one-year-death")

    @property
    def trends(self) -> list[Reading | None]:
        return [self.readings.get(name) for name in TRENDED]

    def latest(self, name: str) -> float | None:
        reading = self.readings.get(name)
        return reading.value if reading and not reading.is_stale else None

    def total(self, score: str) -> int | None:
        return self.totals.get(score, {}).get("total")


def _natural(text: str) -> list[str]:
    """Bed 2 comes before bed 10."""
    return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())]


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    # None is unknown, which sorts last in either direction.
    value: Callable[[Bed], Any]
    is_number: bool = True
    highest_first: bool = True


COLUMNS = (
    Column("bed", "Bed", lambda bed: (bed.stay.unit.name, _natural(bed.stay.bed)), False, False),
    Column("patient", "Patient", lambda bed: _natural(bed.stay.display_name), False, False),
    Column("day", "Day", lambda bed: timezone.now() - bed.stay.admitted_at),
    Column("support", "Support", lambda bed: len(bed.readings.support), False),
    Column("sepsis", "Sepsis in 6 h", lambda bed: bed.sepsis and bed.sepsis.risk),
    Column("hospital", "Hospital death", lambda bed: bed.hospital_death and bed.hospital_death.risk),
    Column("year", "One-year death", lambda bed: bed.one_year_death and bed.one_year_death.risk),
    Column("sofa", "SOFA", lambda bed: bed.total("sofa")),
    Column("news2", "NEWS2", lambda bed: bed.total("news2")),
    Column("heart_rate", "Heart rate", lambda bed: bed.latest("heart_rate")),
    Column("mean_bp", "MAP", lambda bed: bed.latest("mean_bp"), highest_first=False),
    Column("lactate", "Lactate", lambda bed: bed.latest("lactate")),
    Column("data", "Last vitals", lambda bed: bed.readings.last_at or bed.stay.admitted_at, False, False),
)


class Board:
    def __init__(self, user: User, *, unit: str, sort: str) -> None:
        self.units = list(user.units.all())
        self.unit = next((one for one in self.units if str(one.uuid) == unit), None)
        self._column = next(
            (column for column in COLUMNS if column.key == sort.removeprefix("-")), COLUMNS[0]
        )
        self._descending = sort.startswith("-")
        self.sort = "-" * self._descending + self._column.key

        in_beds = Stay.objects.visible_to(user).occupying_beds()
        in_beds = in_beds.filter(unit=self.unit) if self.unit else in_beds
        in_beds = in_beds.select_related("admission__patient", "unit", "snapshot", "sepsis_watch__alert")
        stays = list(in_beds.defer("snapshot__scores"))
        versions = {v.pk: v for v in ModelVersion.objects.active().filter(is_table=False).defer("card")}
        current = Prediction.objects.filter(stay__in=stays, is_current=True, model__in=versions)
        predictions: dict[int, dict[str, Prediction]] = defaultdict(dict)
        for prediction in current.defer("inputs", "explanation"):
            predictions[prediction.stay_id][versions[prediction.model_id].outcome] = prediction

        self.uses_unvalidated = any(version.is_unvalidated for version in versions.values())
        self.beds = self._sorted([Bed(stay, predictions[stay.pk]) for stay in stays])

    @property
    def out_of_date(self) -> int:
        return sum(
            bed.stay.scores_are_overdue or bool(bed.snapshot and bed.snapshot.is_out_of_date)
            for bed in self.beds
        )

    @property
    def headers(self) -> list[dict[str, Any]]:
        headers = []
        for column in COLUMNS:
            is_sorted = column is self._column
            descending = not self._descending if is_sorted else column.highest_first
            query = {"sort": "-" * descending + column.key} | (
                {"unit": str(self.unit.uuid)} if self.unit else {}
            )
            order = ("descending" if self._descending else "ascending") if is_sorted else ""
            headers.append({"column": column, "order": order, "query": urlencode(query)})
        return headers

    def _sorted(self, beds: list[Bed]) -> list[Bed]:
        beds.sort(key=COLUMNS[0].value)
        known = [bed for bed in beds if self._column.value(bed) is not None]
        unknown = [bed for bed in beds if self._column.value(bed) is None]
        return sorted(known, key=self._column.value, reverse=self._descending) + unknown
