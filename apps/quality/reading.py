"""What one reader may see of an analysis. Pages, exports and the API all read through this."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

import polars as pl
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts.models import Unit
from apps.patients.models import Dataset, Delivery
from apps.patients.models.dataset import SYNTHETIC_HISTORY
from apps.quality.models import Analysis
from ml.units.comparison import Comparison, Place, Row, compare
from ml.units.selection import Selection


def comparable_datasets() -> QuerySet[Dataset]:
    """Today's ward and every imported dataset, with the real ward first and then the newest."""
    return (
        Dataset.objects.filter(Q(kind=settings.WARD) | Q(kind=Dataset.Kind.HISTORICAL))
        .exclude(name__in=[SYNTHETIC_HISTORY] if settings.WARD == Dataset.Kind.LIVE else [])
        .filter(Exists(Delivery.objects.filter(dataset=OuterRef("pk"), withdrawn_at=None)))
        .alias(is_live=Q(kind=Dataset.Kind.LIVE), is_imported=Q(kind=Dataset.Kind.HISTORICAL))
        .order_by("-is_live", "-is_imported", "-created_at")
    )


@lru_cache(maxsize=2)
def _cube(analysis: UUID) -> pl.DataFrame:
    return pl.read_parquet(bytes(Analysis.objects.values_list("cube", flat=True).get(uuid=analysis)))


class Entry(NamedTuple):
    row: Row
    name: str
    # Empty for an anonymous peer, and for a hospital's own row.
    hospital: str
    is_named: bool

    @property
    def place(self) -> Place:
        return self.row.places[0]


class Reader:
    """On the ward's dataset, units other than the reader's own are anonymous peers."""

    def __init__(self, dataset: Dataset, analysis: Analysis, own_units: Iterable[Unit]) -> None:
        self.analysis = analysis
        own = {str(unit.uuid) for unit in own_units}
        is_open = dataset.kind == Dataset.Kind.HISTORICAL
        self.named = {place["uuid"]: place for place in analysis.places if is_open or place["uuid"] in own}
        self.hospitals = {place["hospital_key"]: place["hospital"] for place in self.named.values()}

    def compare(self, selection: Selection) -> tuple[Comparison, list[Entry]]:
        """The entries are in order of name, never of merit."""
        comparison = compare(_cube(self.analysis.uuid), self.analysis.places, selection)
        numbers = {uuid: n for n, uuid in enumerate(sorted(p["uuid"] for p in self.analysis.places), 1)}
        named, peers = [], {}
        for row in comparison.rows:
            place = row.places[0]
            if selection.by_hospital and place["hospital_key"] in self.hospitals:
                named.append(Entry(row, place["hospital"], "", is_named=True))
            elif place["uuid"] in self.named:
                named.append(Entry(row, place["unit"], place["hospital"], is_named=True))
            else:
                number = numbers[place["uuid"]]
                peers[number] = Entry(row, f"Peer {number}", "", is_named=False)
        return comparison, named + [peers[number] for number in sorted(peers)]

    def trend(self, place: Place) -> dict[str, Any] | None:
        return self.analysis.trends.filter(unit__uuid=place["uuid"]).values_list("lines", flat=True).first()
