"""What the API and the forms hand over, and who hands it over."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.patients.models import Dataset
from ml.sources.source import DIAGNOSIS_ROWS, READINGS, STAY_ROWS, FrameSource

Row = dict[str, Any]

_NO_STAYS, _NO_DIAGNOSES = STAY_ROWS.to_frame(), DIAGNOSIS_ROWS.to_frame()


@dataclass(frozen=True)
class Sender:
    actor: audit.Actor
    dataset: Dataset
    # Whose patients it may write about, and where it may put them.
    units: Sequence[Unit]
    destinations: Sequence[Unit]


@dataclass
class Batch:
    """Rows with the columns of `ml.sources.source`, each with its `line`.

    Batches are small, so they stay plain dictionaries until they are delivered. A reading may say when it was
    `revised_at`, and a stay since when it has been in its bed, `placed_at`.
    """

    format: str
    stays: list[Row] = field(default_factory=list)
    readings: list[Row] = field(default_factory=list)
    diagnoses: list[Row] = field(default_factory=list)

    def __iter__(self) -> Iterator[Row]:
        return iter((*self.stays, *self.readings, *self.diagnoses))

    def __len__(self) -> int:
        return len(self.stays) + len(self.readings) + len(self.diagnoses)

    @property
    def stay_ids(self) -> set[str]:
        return {row["stay_id"] for row in self if row.get("stay_id")}

    def where(self, holds: Callable[[Row], bool]) -> "Batch":
        """With copies of the rows, so that an attempt that fails leaves no marks on this batch."""
        tables = (self.stays, self.readings, self.diagnoses)
        return Batch(self.format, *([dict(row) for row in rows if holds(row)] for rows in tables))

    def source(self) -> FrameSource:
        return FrameSource(
            self.format,
            pl.DataFrame(self.stays, STAY_ROWS) if self.stays else _NO_STAYS,
            [pl.DataFrame(self.readings, READINGS)] if self.readings else [],
            pl.DataFrame(self.diagnoses, DIAGNOSIS_ROWS) if self.diagnoses else _NO_DIAGNOSES,
        )


def standing(rows: list[Row]) -> Iterator[Row]:
    """The rows that nothing has set aside so far."""
    return (row for row in rows if not row.get("problem"))
