"""What a reader hands over. Readers find and label values; judging them is left to `extract`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl

from ml.records import DIAGNOSES, STAYS, TIME
from ml.sources.files import SourceFile

# Sources that count time from admission are laid out from this instant.
EPOCH = datetime(2000, 1, 1, tzinfo=UTC)

# Where a row came from, and the reader's reason if it could not make sense of it.
PROVENANCE = {"file": pl.String(), "line": pl.Int64(), "problem": pl.String()}

STAY_ROWS = pl.Schema({**STAYS, **PROVENANCE})
DIAGNOSIS_ROWS = pl.Schema({**DIAGNOSES, **PROVENANCE})

# One row per value: a line of a long table, or a filled cell of a wide one.
READINGS = pl.Schema(
    {
        "stay_id": pl.String(),
        "time": TIME,
        "available_at": TIME,
        # The catalogue name or `site:` name; null when the source's own name maps to nothing.
        "variable": pl.String(),
        "source_name": pl.String(),
        # A number, or failing that the text: `<0.1`, `yes`, `comfort care`.
        "value": pl.Float64(),
        "text": pl.String(),
        "unit": pl.String(),
        "measurement_id": pl.String(),
        "retracted": pl.Boolean(),
        **PROVENANCE,
    }
)


class Source(ABC):
    """Frames may leave out any column that the source does not have."""

    format: str
    # The files it reads; the rest of a delivery is reported as unused.
    files: Sequence[SourceFile]

    def relate_to(self, known: pl.DataFrame) -> None:  # noqa: B027 (most sources need not)
        """Called first, with the dataset's stays, for a source whose facts count from their admission."""

    def confirmed_columns(self) -> list[str]:
        """The site's own variables that someone has confirmed are known at the time of prediction."""
        return []

    @abstractmethod
    def stays(self) -> pl.DataFrame:
        """STAY_ROWS. For a stay the dataset already has, only what changes."""

    @abstractmethod
    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """READINGS in batches of bounded size, given every accepted and already known stay."""

    @abstractmethod
    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        """DIAGNOSIS_ROWS. A row with neither a stay nor a code counts as unmapped."""


@dataclass
class FrameSource(Source):
    """Rows that are already in memory: an API call, a form, the simulator."""

    format: str
    stay_rows: pl.DataFrame = field(default_factory=STAY_ROWS.to_frame)
    reading_batches: Sequence[pl.DataFrame] = ()
    diagnosis_rows: pl.DataFrame = field(default_factory=DIAGNOSIS_ROWS.to_frame)
    files: Sequence[SourceFile] = ()

    def stays(self) -> pl.DataFrame:
        return self.stay_rows

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        return iter(self.reading_batches)

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return self.diagnosis_rows

    def named(self, column: str) -> set[str]:
        """Every `stay_id` or `patient_id` in the rows, so that only those need be looked up."""
        frames = (self.stay_rows, *self.reading_batches, self.diagnosis_rows)
        ids = {
            text for frame in frames if frame.height and column in frame for text in frame[column].unique()
        }
        return {text.strip() for text in ids if text and "\0" not in text}
