"""From a source's raw rows to checked records, in bounded memory, with every row accounted for."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ml.records import DIAGNOSES, MEASUREMENTS, STAYS, Records, conform, part_numbers
from ml.sources.check_diagnoses import check_diagnoses
from ml.sources.check_readings import check_readings
from ml.sources.check_stays import check_stays, fold_stays, with_possible_follow_up
from ml.sources.checks import SET_ASIDE, set_aside
from ml.sources.ledger import Ledger
from ml.sources.source import READINGS, Source
from ml.sources.spool import Spool

# As delivered: a NaN value retracts what an earlier delivery said.
DELIVERED = pl.Schema({**MEASUREMENTS, "measurement_id": pl.String})

Progress = Callable[[Ledger], None]


class Extract:
    """One delivery, read and checked."""

    def __init__(self, source: Source, known: pl.DataFrame, scratch: Path) -> None:
        self.source = source
        self.ledger = Ledger()
        self._measurements = Spool(scratch / "measurements", DELIVERED)
        self._set_aside = Spool(scratch / "set-aside", SET_ASIDE)

        # What this delivery says about stays, and the stays as they stand with that added.
        self.statements = self._read_stays(known)
        self.stays = fold_stays(pl.concat([known, self.statements]))
        self._parts = self.stays.select("stay_id", part=part_numbers())
        self.diagnoses = self._read_diagnoses()

    def read_measurements(self, progress: Progress | None) -> None:
        for batch in self.source.readings(self.stays):
            self._add_readings(conform(batch, READINGS))
            if progress:
                progress(self.ledger)

    def measurement_parts(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Stays and their DELIVERED rows, some patients at a time. The ledger is complete after the last."""
        tally = self.ledger.measurements
        tally.stored = tally.duplicates = 0
        stays = with_possible_follow_up(self.stays)
        for part in self._parts["part"].unique().sort():
            rows = self._measurements.read(part)
            distinct = rows.group_by(name for name in DELIVERED if name != "available_at").min()
            tally.stored += distinct.height
            tally.duplicates += rows.height - distinct.height
            yield stays.filter(self._parts["part"] == part), distinct.select(DELIVERED.names())

    def records(self) -> Iterator[Records]:
        for stays, rows in self.measurement_parts():
            measurements = rows.filter(pl.col("value").is_not_nan()).drop("measurement_id")
            yield Records(stays, measurements, self.diagnoses.join(stays, on="stay_id", how="semi"))

    def set_aside(self) -> Iterator[pl.DataFrame]:
        return (piece.collect() for piece in self._set_aside.pieces(0))

    def _read_stays(self, known: pl.DataFrame) -> pl.DataFrame:
        rows = self.source.stays()
        checked = check_stays(rows, known)
        accepted = checked.filter(pl.col("problem").is_null()).select(STAYS.names())
        tally = self.ledger.stays
        tally.read, tally.stored, tally.duplicates = (
            rows.height,
            accepted.height,
            rows.height - checked.height,
        )
        tally.set_aside = self._put_aside(checked, "stays", pl.lit("stay"), pl.lit(None))
        return accepted

    def _read_diagnoses(self) -> pl.DataFrame:
        checked = check_diagnoses(self.source.diagnoses(), self.stays)
        accepted = checked.filter(pl.col("problem").is_null()).select(DIAGNOSES.names())
        distinct = accepted.unique(maintain_order=True)
        tally = self.ledger.diagnoses
        tally.read, tally.stored = checked.height, distinct.height
        tally.duplicates = accepted.height - distinct.height
        tally.set_aside = self._put_aside(checked, "diagnoses", pl.lit("diagnosis"), pl.col("code"))
        return distinct

    def _add_readings(self, rows: pl.DataFrame) -> None:
        tally = self.ledger.measurements
        tally.read += rows.height
        if rows["variable"].has_nulls():
            is_unmapped = pl.col("variable").is_null()
            unmapped = rows.filter(is_unmapped, pl.col("problem").is_null())
            tally.unmapped += unmapped.height
            self.ledger.unmapped.update(
                dict(unmapped["source_name"].fill_null("").value_counts().iter_rows())
            )
            unreadable = rows.filter(is_unmapped)
            tally.set_aside += self._put_aside(
                unreadable, "measurements", pl.col("source_name"), pl.col("text")
            )
            rows = rows.filter(~is_unmapped)

        checked = check_readings(rows, self.stays)
        written = pl.coalesce("text", pl.col("written").cast(pl.String))
        as_written = pl.concat_str(written, "unit", separator=" ", ignore_nulls=True).str.strip_chars()
        tally.set_aside += self._put_aside(checked, "measurements", pl.col("variable"), as_written)

        accepted = checked.select(*DELIVERED, "assumed_unit").filter(checked["problem"].is_null())
        assumed = accepted.drop_nulls("assumed_unit").group_by("variable", "assumed_unit").len()
        self.ledger.assumed_units.update({(name, unit): count for name, unit, count in assumed.iter_rows()})
        for (part,), piece in accepted.join(self._parts, on="stay_id").group_by("part"):
            self._measurements.add(part, piece)

    def _put_aside(self, checked: pl.DataFrame, table: str, name: pl.Expr, value: pl.Expr) -> int:
        if checked["problem"].null_count() == checked.height:
            return 0
        rows = set_aside(checked, table, name, value)
        self._set_aside.add(0, rows)
        counts = rows.group_by(pl.col("name").fill_null(""), "reason").len()
        self.ledger.reasons.update({(name, reason): count for name, reason, count in counts.iter_rows()})
        return rows.height


@contextmanager
def extract(
    source: Source, known: pl.DataFrame | None = None, progress: Progress | None = None
) -> Iterator[Extract]:
    """Read a source whole. `known` holds the stays that its dataset already has."""
    with tempfile.TemporaryDirectory(prefix="icuweb-") as scratch:
        result = Extract(source, STAYS.to_frame() if known is None else known, Path(scratch))
        result.read_measurements(progress)
        yield result
