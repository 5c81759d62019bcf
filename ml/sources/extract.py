"""From a source's raw rows to checked records, in bounded memory, with every row accounted for."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ml.arrays import encode, measurement_order, microseconds, rows_at
from ml.records import DIAGNOSES, STAYS, Records, conform, part_numbers
from ml.sources.check_diagnoses import check_diagnoses
from ml.sources.check_readings import ReadingJudge
from ml.sources.check_stays import STATEMENTS, check_stays, fold_stays, with_possible_follow_up
from ml.sources.checks import SET_ASIDE, set_aside
from ml.sources.corrections import DELIVERED
from ml.sources.ledger import Ledger
from ml.sources.read_ahead import read_ahead
from ml.sources.source import DIAGNOSIS_ROWS, READINGS, Source
from ml.sources.spool import Spool

Progress = Callable[[Ledger], None]

_CODED_READINGS = pl.Schema(
    {**READINGS, **dict.fromkeys(("stay_id", "variable", "source_name", "unit", "file"), pl.Categorical())}
)
_CODES_PER_SLICE = 250_000
_LATEST = np.iinfo(np.int64).max


class Earlier(NamedTuple):
    """What a dataset already has. The STATEMENTS behind its stays are needed only to state more."""

    stays: pl.DataFrame = STAYS.to_frame()
    statements: pl.DataFrame = STATEMENTS.to_frame()

    @classmethod
    def stated(cls, statements: pl.DataFrame) -> "Earlier":
        return cls(fold_stays(statements), statements)


_NOTHING = Earlier()


class Extract:
    """One delivery, read and checked."""

    def __init__(self, source: Source, earlier: Earlier, scratch: Path) -> None:
        self.source = source
        self.ledger = Ledger()
        self._ahead = read_ahead if source.files else iter
        self._measurements = Spool(scratch / "measurements", DELIVERED)
        self._set_aside = Spool(scratch / "set-aside", SET_ASIDE)

        # What this delivery says about stays, and the stays as they stand with that added.
        self.stays = earlier.stays
        self.statements = self._read_stays()
        if self.statements.height:
            latest = self.statements.with_columns(delivery=pl.lit(_LATEST, pl.Int64))
            self.stays = fold_stays(pl.concat([earlier.statements, latest]))
        self._part_of_stay = self.stays.select(part_numbers()).to_series().to_numpy()
        self._has_values = np.zeros(self.stays.height, bool)
        self.diagnoses = self._read_diagnoses()

    @property
    def concerned(self) -> set[str]:
        """The stays that this delivery states something about, or has values or codes for."""
        with_values = compress(self.stays["stay_id"], self._has_values)
        return {*with_values, *self.statements["stay_id"], *self.diagnoses["stay_id"]}

    def read_measurements(self, progress: Progress | None) -> None:
        judge = ReadingJudge(self.stays)
        for batch in self._ahead(iter(self.source.readings(self.stays))):
            self.ledger.measurements.read += batch.height
            mapped = self._without_unmapped(conform(batch, _CODED_READINGS))
            if mapped.height:
                self._add_readings(mapped, judge)
            if progress:
                progress(self.ledger)

    def measurement_parts(self) -> Iterator[tuple[int, pl.DataFrame]]:
        """Numbered parts of some patients each: their DELIVERED rows, by variable, stay and time.

        The ledger is complete after the last.
        """
        return self._ahead(self._measurement_parts())

    def _measurement_parts(self) -> Iterator[tuple[int, pl.DataFrame]]:
        tally = self.ledger.measurements
        tally.stored = tally.duplicates = 0
        for part in np.unique(self._part_of_stay).tolist():
            rows = self._measurements.read(part)
            distinct = _ordered_and_distinct(rows)
            tally.stored += distinct.height
            tally.duplicates += rows.height - distinct.height
            yield part, distinct

    def stays_of(self, part: int) -> pl.DataFrame:
        return self._followed_stays.filter(self._part_of_stay == part)

    @cached_property
    def _followed_stays(self) -> pl.DataFrame:
        return with_possible_follow_up(self.stays)

    def records(self) -> Iterator[Records]:
        for part, rows in self.measurement_parts():
            stays = self.stays_of(part)
            measurements = rows.drop("measurement_id").filter(pl.col("value").is_not_nan())
            yield Records(stays, measurements, self.diagnoses.join(stays, on="stay_id", how="semi"))

    def set_aside(self) -> Iterator[pl.DataFrame]:
        return (piece.collect() for piece in self._set_aside.pieces(0))

    def _read_stays(self) -> pl.DataFrame:
        self.source.relate_to(self.stays)
        rows = self.source.stays()
        if rows.is_empty():
            return STAYS.to_frame()
        checked = check_stays(rows, self.stays)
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
        slices = self.source.diagnoses(self.stays).iter_slices(_CODES_PER_SLICE)
        accepted = [self._accepted_diagnoses(conform(rows, DIAGNOSIS_ROWS)) for rows in slices]
        if not accepted:
            return DIAGNOSES.to_frame()
        distinct = pl.concat(accepted).unique(maintain_order=True)
        self.ledger.diagnoses.stored = distinct.height
        self.ledger.diagnoses.duplicates = sum(map(len, accepted)) - distinct.height
        return distinct

    def _accepted_diagnoses(self, rows: pl.DataFrame) -> pl.DataFrame:
        is_unmapped = pl.all_horizontal(pl.col("stay_id", "code", "problem").is_null())
        unmapped = rows.filter(is_unmapped).height
        checked = check_diagnoses(rows.filter(~is_unmapped), self.stays)
        tally = self.ledger.diagnoses
        tally.read += checked.height + unmapped
        tally.unmapped += unmapped
        tally.set_aside += self._put_aside(checked, "diagnoses", pl.lit("diagnosis"), pl.col("code"))
        return checked.filter(pl.col("problem").is_null()).select(DIAGNOSES.names())

    def _without_unmapped(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not rows["variable"].has_nulls():
            return rows
        tally, has_variable = self.ledger.measurements, rows["variable"].is_not_null()
        is_broken = rows["problem"].is_not_null()
        names = rows["source_name"].filter(~has_variable & ~is_broken).fill_null("")
        tally.unmapped += len(names)
        self.ledger.unmapped.update(dict(names.value_counts().iter_rows()))
        broken = rows.filter(~has_variable & is_broken)
        tally.set_aside += self._put_aside(broken, "measurements", pl.col("source_name"), pl.col("text"))
        return rows.filter(has_variable)

    def _add_readings(self, rows: pl.DataFrame, judge: ReadingJudge) -> None:
        judged = judge.judge(rows)
        self.ledger.assumed_units.update(judged.assumed_units)
        if judged.reasons:
            rejected = rows[judged.rejected].with_columns(problem=pl.Series(judged.reasons))
            written = pl.coalesce("text", pl.col("value").cast(pl.String))
            as_written = pl.concat_str(written, "unit", separator=" ", ignore_nulls=True)
            self.ledger.measurements.set_aside += self._put_aside(
                rejected, "measurements", pl.col("variable"), as_written
            )

        part = np.append(self._part_of_stay, -1)[judged.stay]
        part[judged.rejected] = -1
        self._has_values[judged.stay[part >= 0]] = True
        converted = rows[DELIVERED.names()].with_columns(
            value=judged.value, available_at=pl.max_horizontal("time", "available_at")
        )
        for number in np.flatnonzero(np.bincount(part + 1)[1:]):
            self._measurements.add(int(number), converted.filter(part == number))

    def _put_aside(self, checked: pl.DataFrame, table: str, name: pl.Expr, value: pl.Expr) -> int:
        if checked["problem"].null_count() == checked.height:
            return 0
        rows = set_aside(checked, table, name, value)
        self._set_aside.add(0, rows)
        counts = rows.group_by(pl.col("name").fill_null(""), "reason").len()
        self.ledger.reasons.update({(name, reason): count for name, reason, count in counts.iter_rows()})
        return rows.height


def _ordered_and_distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """Different values at one minute all count. The same value counts once, unless identifiers differ."""
    keys = (
        encode(rows["variable"])[0],
        encode(rows["stay_id"])[0],
        microseconds(rows["time"]),
        rows["value"].to_numpy(),
    )
    order = measurement_order(*keys)
    repeats = np.logical_and.reduce([np.diff(key[order].view(np.int64)) == 0 for key in keys])
    if repeats.any():
        alike = np.flatnonzero(np.append(repeats, False) | np.insert(repeats, 0, False))
        candidates = rows[order[alike]].with_columns(position=alike).sort("available_at")
        same = pl.struct(pl.exclude("available_at", "position"))
        order = np.delete(order, candidates.filter(~same.is_first_distinct())["position"].to_numpy())
    return rows_at(rows, order)


@contextmanager
def extract(
    source: Source, earlier: Earlier = _NOTHING, progress: Progress | None = None
) -> Iterator[Extract]:
    """Read a source whole."""
    with tempfile.TemporaryDirectory(prefix="icuweb-") as scratch:
        result = Extract(source, earlier, Path(scratch))
        result.read_measurements(progress)
        yield result
