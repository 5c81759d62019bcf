"""Real stays from the PhysioNet 2012 challenge, replayed at the pace at which they happened."""

import random
from collections.abc import Container, Iterator
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from icuweb.demo.course import UNITS, Course, PastStay
from ml.errors import InputError
from ml.records import Records
from ml.sources.extract import extract
from ml.sources.files import open_files
from ml.sources.physionet2012 import PhysioNet2012

# The first are three weeks of a full ward, after which they come round again. The next are its past.
WARD_RECORDS = 500
PAST_RECORDS = 600
NEW_ARRIVALS = 0.15


class ReplayedPatients:
    format = "Replay of PhysioNet 2012"

    def __init__(self, path: Path) -> None:
        """`path` holds the challenge's records or archives, or has them in a `physionet2012` folder."""
        nested = path / "physionet2012"
        with open_files([nested if nested.is_dir() else path]) as files:
            found = PhysioNet2012.recognise(files)
            ours = sorted(found.files if found else [], key=lambda file: file.stem)
            records = [file for file in ours if file.stem.isdecimal()][: WARD_RECORDS + PAST_RECORDS]
            if not records:
                raise InputError(f"{path} has no PhysioNet 2012 records; give the folder that holds set-a.")
            outcomes = [file for file in ours if not file.stem.isdecimal()]
            with extract(PhysioNet2012(records, outcomes)) as delivery:
                read = Records.concat(delivery.records())
        stays = read.stays.filter(pl.col("unit").is_in(UNITS)).sort("stay_id")
        self._ward, self._past = stays.head(WARD_RECORDS), stays.slice(WARD_RECORDS)
        self._measurements = read.measurements

    def next_stay_id(self, unit: str, taken: Container[str]) -> str | None:
        record_ids = self._ward.filter(unit=unit)["stay_id"]
        if record_ids.is_empty():
            return None
        stay_ids = (f"{record}-{lap}" if lap > 1 else record for lap in count(1) for record in record_ids)
        return next(stay_id for stay_id in stay_ids if stay_id not in taken)

    def course(self, stay_id: str, unit: str) -> Course | None:
        stays = self._ward.filter(stay_id=stay_id.partition("-")[0])
        return self._course(stays.row(0, named=True)) if stays.height else None

    def past(self) -> Iterator[PastStay]:
        since_admission = pl.col("hospital_discharged_at", "died_at") - pl.col("admitted_at")
        for stay in (
            self._past.drop_nulls("hospital_death").with_columns(since_admission).iter_rows(named=True)
        ):
            outcome = stay["hospital_death"], stay["hospital_discharged_at"], stay["died_at"]
            yield PastStay(stay["stay_id"], stay["unit"], self._course(stay), *outcome)

    def _course(self, stay: dict[str, Any]) -> Course:
        """Leaves the outcome out: a ward does not know how its patients' stories end."""
        readings = self._measurements.filter(stay_id=stay["stay_id"]).select(
            "variable",
            taken=pl.col("time") - stay["admitted_at"],
            reported=pl.col("available_at") - stay["admitted_at"],
            value="value",
            charted=True,
        )
        chance = random.Random(stay["stay_id"])
        hours_in = chance.uniform(2, 22) if chance.random() < NEW_ARRIVALS else chance.uniform(25, 46)
        facts = {"name": f"Record {stay['stay_id']}", "age": stay["age"], "sex": stay["sex"]}
        return Course(facts, readings, stay["present_until"] - stay["admitted_at"], timedelta(hours=hours_in))
