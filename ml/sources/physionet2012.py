"""PhysioNet Challenge 2012: a `Time,Parameter,Value` file per stay, and an outcomes table per set."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from ml.arrays import encode, rows_at
from ml.errors import InputError
from ml.sources.files import SourceFile
from ml.sources.source import DIAGNOSIS_ROWS, EPOCH, Source

_CODES = pl.read_csv(Path(__file__).parent / "codes" / "physionet2012.csv")
_RECORD_HEADER = re.compile(rb'\W*time\W+parameter\W+value"?\s', re.IGNORECASE)
_OUTCOMES_HEADER = re.compile(rb"\W*recordid\b.*\bin-hospital_death\b", re.IGNORECASE)
_SERIES = pl.Schema(
    {"Hours": pl.Int64(), "Minutes": pl.Int64(), "Parameter": pl.Categorical(), "Value": pl.Float64()}
)
_EXTRA_CELL = re.compile(rb"(?:[,:].*){4}")
_DESCRIPTORS = ("RecordID", "Age", "Gender", "ICUType")
_UNITS = {1: "Coronary care", 2: "Cardiac surgery recovery", 3: "Medical ICU", 4: "Surgical ICU"}
_MISSING = -1
_RECORDED = timedelta(hours=48)
# The source matched a national death index, which covers at least the year that the outcomes need.
_FOLLOW_UP = timedelta(days=366)
_VENTILATION_GAP = timedelta(hours=8)
_DESCRIPTOR_BYTES = 1024
_FILES_PER_BATCH = 500


class PhysioNet2012(Source):
    format = "PhysioNet 2012"

    def __init__(self, records: Sequence[SourceFile], outcomes: Sequence[SourceFile]) -> None:
        self._records, self._outcomes = records, outcomes
        self.files = [*records, *outcomes]
        self._ids: list[str] = []

    @classmethod
    def recognise(cls, files: Sequence[SourceFile]) -> Self | None:
        records = [file for file in files if _RECORD_HEADER.match(file.head)]
        outcomes = [file for file in files if _OUTCOMES_HEADER.match(file.head)]
        return cls(records, outcomes) if records or outcomes else None

    def stays(self) -> pl.DataFrame:
        stays = self._descriptors()
        self._ids = stays["stay_id"].to_list()
        if not self._outcomes:
            return stays
        outcomes = pl.concat(map(_read_outcomes, self._outcomes)).unique(maintain_order=True)
        described = stays.join(outcomes.drop("file", "line"), on="stay_id", how="left", maintain_order="left")
        # Outcomes without a record here may be for stays that an earlier delivery brought.
        return pl.concat([described, outcomes.join(stays, on="stay_id", how="anti")], how="diagonal_relaxed")

    def readings(self, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
        ventilation = []
        for start in range(0, len(self._records), _FILES_PER_BATCH):
            batch = slice(start, start + _FILES_PER_BATCH)
            rows = _read_series(self._records[batch], self._ids[batch])
            ventilation.append(rows.filter(variable="ventilated"))
            yield rows
        if ventilation:
            yield _ventilation_ends(pl.concat(ventilation))

    def diagnoses(self, stays: pl.DataFrame) -> pl.DataFrame:
        return DIAGNOSIS_ROWS.to_frame()

    def _descriptors(self) -> pl.DataFrame:
        # Descriptors open each record, so its head is enough.
        heads = pl.DataFrame(
            {
                "file": [file.name for file in self._records],
                "stem": [file.stem for file in self._records],
                "head": [file.head[:_DESCRIPTOR_BYTES].decode(errors="replace") for file in self._records],
            },
            schema=dict.fromkeys(("file", "stem", "head"), pl.String),
        )

        def descriptor(name: str) -> pl.Expr:
            return pl.col("head").str.extract(rf'(?m)^[\d:"]+,"?{name}"?,"?(\d+(?:\.\d+)?)')

        def code(name: str) -> pl.Expr:
            return descriptor(name).cast(pl.Float64).cast(pl.Int64, strict=False)

        return heads.select(
            "file",
            line=2,
            stay_id=pl.coalesce(descriptor("RecordID"), "stem"),
            age=descriptor("Age").cast(pl.Float64),
            sex=code("Gender").replace_strict({0: "F", 1: "M"}, default=None),
            hospital=pl.lit(self.format),
            unit=code("ICUType").replace_strict(_UNITS, default=None),
            admitted_at=EPOCH,
            present_until=EPOCH + _RECORDED,
        )


def _read_series(files: Sequence[SourceFile], stay_ids: Sequence[str]) -> pl.DataFrame:
    # One parse of all the files together is many times faster than one each.
    bodies = [file.read().partition(b"\n")[2].rstrip() + b"\n" for file in files]
    counts = np.array([body.count(b"\n") for body in bodies])
    text = b"".join([b"Hours,Minutes,Parameter,Value\n", *bodies]).replace(b":", b",").replace(b'"', b"")
    try:
        rows = pl.read_csv(text, schema=_SERIES, ignore_errors=True, quote_char=None, encoding="utf8-lossy")
    except pl.exceptions.PolarsError as error:
        odd = next(
            (file.name for file, body in zip(files, bodies, strict=True) if _EXTRA_CELL.search(body)), ""
        )
        raise InputError(f"{odd or 'A record'} has a line that is not Time,Parameter,Value.") from error
    record = np.repeat(np.arange(len(files)), counts)
    line = np.arange(rows.height) - (counts.cumsum() - counts)[record] + 2

    parameter, names = encode(rows["Parameter"])
    codes = pl.DataFrame({"source_name": names}).join(
        _CODES, on="source_name", how="left", maintain_order="left"
    )
    is_series = ~codes["source_name"].is_in(["", *_DESCRIPTORS]).to_numpy()[parameter]
    kept = is_series & rows["Value"].ne_missing(_MISSING).to_numpy()
    owners = pl.DataFrame({"stay_id": stay_ids, "file": [file.name for file in files]})
    minutes = pl.col("Hours") * 60 + pl.col("Minutes")
    return pl.concat(
        [
            rows_at(owners.cast(pl.Categorical()), record[kept]),
            rows_at(codes.cast(pl.Categorical()), parameter[kept]),
            rows.filter(kept).select(
                time=pl.lit(EPOCH) + pl.duration(minutes=minutes), value="Value", line=line[kept]
            ),
        ],
        how="horizontal",
    )


def _ventilation_ends(rows: pl.DataFrame) -> pl.DataFrame:
    """The source charts ventilation every few hours but never its end, so a long silence stands for that."""
    ends = pl.col("time") + _VENTILATION_GAP
    following = pl.col("time").shift(-1).over("stay_id").fill_null(EPOCH + _RECORDED)
    charted = rows.sort("time")
    return charted.filter(ends < following).with_columns(time=ends, value=0.0)


def _read_outcomes(file: SourceFile) -> pl.DataFrame:
    """`SAPS-I` and `SOFA` are left unread: they must never become inputs."""
    try:
        table = pl.read_csv(file.read(), infer_schema=False, row_index_name="line", row_index_offset=2)
        table = table.rename(str.lower).drop_nulls("recordid")
        # −1 is "not on record"; any other negative count of days is an error and means the same.
        days = {name: pl.col(name).cast(pl.Int64) for name in ("survival", "length_of_stay")}
        after = {name: pl.when(n >= 0).then(pl.lit(EPOCH) + pl.duration(days=n)) for name, n in days.items()}
        return table.select(
            "line",
            file=pl.lit(file.name),
            stay_id="recordid",
            hospital_death=pl.col("in-hospital_death").replace_strict({"0": False, "1": True}),
            hospital_discharged_at=after["length_of_stay"],
            died_at=after["survival"],
            followed_until=EPOCH + _FOLLOW_UP,
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{file.name} needs whole numbers under RecordID, Length_of_stay, Survival and In-hospital_death."
        ) from error
