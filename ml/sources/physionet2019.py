"""PhysioNet Challenge 2019: a file per stay, with a row per hour. Row n is hour n after admission."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Self

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.sources.databases.code_map import CodeMap
from ml.sources.databases.tables import number
from ml.sources.databases.wide import filled_cells
from ml.sources.delimited import read_delimited
from ml.sources.files import SourceFile
from ml.sources.source import DIAGNOSIS_ROWS, EPOCH, Source

_CODES = CodeMap("physionet2019.csv")
_HEADER = re.compile(rb"(?=[^\n]*\bo2sat\|)(?=[^\n]*\bhospadmtime\b)(?=[^\n]*\biculos\b)", re.IGNORECASE)
_DESCRIPTORS = ("age", "gender", "unit1", "unit2", "hospadmtime", "iculos")
_LABEL = "sepsislabel"
# The source's labels turn 1 this long before the onset.
_LABEL_LEAD = timedelta(hours=6)
# One hospital put ionised calcium (mmol/L) in the column of total calcium (mg/dL); the ranges part here.
_CALCIUM_DIVIDE = 2
_FILES_PER_BATCH = 2000


class PhysioNet2019(Source):
    format = "PhysioNet 2019"

    def __init__(self, files: Sequence[SourceFile]) -> None:
        self.files = files

    @classmethod
    def recognise(cls, files: Sequence[SourceFile]) -> Self | None:
        records = [file for file in files if _HEADER.match(file.head, 0, 1000)]
        return cls(records) if records else None

    def stays(self) -> pl.DataFrame:
        return pl.concat(_describe(files) for files in self._batches())

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        for files in self._batches():
            rows = _parse(files, [_hours(file) for file in files])
            if "calcium" in rows:
                ionised = (number("calcium") < _CALCIUM_DIVIDE).fill_null(False)
                rows = rows.with_columns(
                    pl.when(ionised).then("calcium").alias("ionized calcium"),
                    pl.when(~ionised).then("calcium"),
                )
            others = {*_DESCRIPTORS, _LABEL, "stay_id", "time", "file", "line", "problem"}
            yield filled_cells(rows, [name for name in rows.columns if name not in others], _CODES)
            if _LABEL in rows:
                yield _sepsis(rows)

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return DIAGNOSIS_ROWS.to_frame()

    def _batches(self) -> Iterator[list[SourceFile]]:
        for _, group in groupby(self.files, _header):
            alike = list(group)
            for start in range(0, len(alike), _FILES_PER_BATCH):
                yield alike[start : start + _FILES_PER_BATCH]


def _header(file: SourceFile) -> bytes:
    return file.head.partition(b"\n")[0].strip().lower()


def _hours(file: SourceFile) -> list[bytes]:
    return list(filter(bytes.strip, file.read().splitlines()[1:]))


def _parse(files: Sequence[SourceFile], hours: Sequence[list[bytes]]) -> pl.DataFrame:
    """One parse of many files together is many times faster than one each."""
    text = b"\n".join([_header(files[0]), *(b"\n".join(lines) for lines in hours if lines), b""])
    together = SourceFile(files[0].name, text.replace(b"NaN", b"").replace(b"nan", b""))
    batches = list(read_delimited(together, separator="|"))
    if not batches:
        raise InputError(f"{files[0].name} has a header and no rows.")
    rows = pl.concat(batches)
    counts = np.array([len(lines) for lines in hours])
    position = rows["line"].to_numpy() - 2
    record = np.repeat(np.arange(len(files)), counts)[position]
    hour = position - (counts.cumsum() - counts)[record] + 1
    return rows.with_columns(
        stay_id=pl.Series([file.stem for file in files]).gather(record),
        file=pl.Series([file.name for file in files]).gather(record),
        line=hour + 1,
        time=pl.lit(EPOCH) + pl.duration(hours=pl.lit(pl.Series(hour))),
    )


def _describe(files: Sequence[SourceFile]) -> pl.DataFrame:
    hours = [_hours(file) for file in files]
    first = _parse(files, [lines[:1] for lines in hours])
    absent = (pl.lit(None, pl.String).alias(name) for name in _DESCRIPTORS if name not in first)
    records = pl.DataFrame(
        {
            "file": [file.name for file in files],
            "stay_id": [file.stem for file in files],
            "hours": map(len, hours),
        }
    ).join(first.with_columns(absent).drop("stay_id"), on="file", how="left", maintain_order="left")

    # A record may open some hours into the stay; those count as time in hospital before it.
    before = number("iculos").fill_null(1) - 1 - number("hospadmtime")
    hospital = pl.col("file").str.extract(r"(?i).*set_?([ab])\b").str.to_uppercase()
    return records.select(
        "stay_id",
        "file",
        "line",
        pl.coalesce("problem", pl.when(hours=0).then(pl.lit("The record has no rows"))),
        age=number("age"),
        sex=number("gender").replace_strict({0.0: "F", 1.0: "M"}, default=None),
        hospital=("Hospital " + hospital).fill_null(PhysioNet2019.format),
        unit=pl.when(number("unit1") == 1)
        .then(pl.lit("Medical ICU"))
        .when(number("unit2") == 1)
        .then(pl.lit("Surgical ICU")),
        hospital_admitted_at=pl.lit(EPOCH)
        - pl.duration(seconds=(before * 3600).round().cast(pl.Int64, strict=False)),
        admitted_at=EPOCH,
        present_until=pl.lit(EPOCH) + pl.duration(hours="hours"),
    )


def _sepsis(rows: pl.DataFrame) -> pl.DataFrame:
    """A labelled stay starts free of sepsis. The onset is recorded at its own time, never the label's."""
    labelled = rows.filter(number(_LABEL).is_in([0.0, 1.0]), pl.col("problem").is_null())
    starts = labelled.unique("stay_id", keep="first").with_columns(time=EPOCH, value=0.0)
    onsets = labelled.filter(number(_LABEL) == 1).unique("stay_id", keep="first")
    onsets = onsets.with_columns(pl.col("time") + _LABEL_LEAD, value=1.0)
    return pl.concat([starts, onsets]).select(
        "stay_id", "time", "value", "file", "line", variable=pl.lit("sepsis")
    )
