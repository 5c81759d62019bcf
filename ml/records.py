"""The three tables that every source yields and every computation reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from ml.arrays import Floats, Integers, encode, measurement_order, microseconds, positions
from ml.clinical.codes.history import history_from_codes

TIME = pl.Datetime("us", "UTC")
PATIENTS_PER_PART = 1000

STAYS = pl.Schema(
    {
        "stay_id": pl.String(),
        "patient_id": pl.String(),
        "admission_id": pl.String(),
        "hospital": pl.String(),
        "unit": pl.String(),
        "bed": pl.String(),
        "name": pl.String(),
        "age": pl.Float64(),
        "sex": pl.String(),
        "admission_type": pl.String(),
        "admitted_from": pl.String(),
        "hospital_admitted_at": TIME,
        "admitted_at": TIME,
        # For sources without discharge times: the patient was in the unit at least until then.
        "present_until": TIME,
        "ready_to_leave_at": TIME,
        "discharged_at": TIME,
        "discharged_to": pl.String(),
        "hospital_discharged_at": TIME,
        "hospital_death": pl.Boolean(),
        "died_at": TIME,
        # Any death up to this time would be on record, whether or not the patient died.
        "followed_until": TIME,
    }
)

# Values are in the catalogue's units.
MEASUREMENTS = pl.Schema(
    {
        "stay_id": pl.Categorical(),
        "variable": pl.Categorical(),
        "time": TIME,
        "available_at": TIME,
        "value": pl.Float64(),
    }
)

# Codes are upper-case text without dots. One with no time is known only after discharge.
DIAGNOSES = pl.Schema(
    {"stay_id": pl.String(), "system": pl.String(), "code": pl.String(), "recorded_at": TIME}
)


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The schema's columns in its order and types; those the frame lacks are null."""
    present = frame.schema
    changes = [
        (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
        if present.get(name) != dtype
    ]
    return (frame.with_columns(changes) if frame.width else schema.to_frame())[schema.names()]


def part_numbers() -> pl.Expr:
    """Splits a table of stays into parts whose measurements fit in memory, never through a patient."""
    return (pl.col("patient_id").rank("dense") - 1) // PATIENTS_PER_PART


class Charted(NamedTuple):
    """One variable's values, by stay (as a row of `Records.stays`) and time. Times are in microseconds."""

    stay: Integers
    time: Integers
    known_at: Integers
    value: Floats


@dataclass(frozen=True)
class Records:
    """Everything known about some patients. A large dataset is an iterable of these, split by patient."""

    stays: pl.DataFrame
    measurements: pl.DataFrame = field(default_factory=MEASUREMENTS.to_frame)
    diagnoses: pl.DataFrame = field(default_factory=DIAGNOSES.to_frame)

    @cached_property
    def charted(self) -> dict[str, Charted]:
        rows = self.measurements
        variable, names = encode(rows["variable"])
        stay = positions(rows["stay_id"], self.stays["stay_id"].to_list())
        time, value = microseconds(rows["time"]), rows["value"].to_numpy()
        known_at = np.maximum(time, microseconds(rows["available_at"].fill_null(rows["time"])))
        order = measurement_order(variable, stay + 1, time, value)
        order = order[stay[order] >= 0]
        runs = np.split(order, np.searchsorted(variable[order], range(1, len(names))))
        return {
            name: Charted(stay[r], time[r], known_at[r], value[r])
            for name, r in zip(names, runs, strict=False)
        }

    @cached_property
    def coded(self) -> "Records":
        """The history that diagnosis codes imply, from when each was recorded."""
        return Records(self.stays, conform(history_from_codes(self.diagnoses), MEASUREMENTS))

    @classmethod
    def concat(cls, parts: Iterable["Records"]) -> Self:
        tables = [(part.stays, part.measurements, part.diagnoses) for part in parts]
        return cls(*map(pl.concat, zip(*tables, strict=True))) if tables else cls(STAYS.to_frame())

    def only(self, stay_ids: Iterable[str]) -> Self:
        wanted = pl.col("stay_id").is_in(list(stay_ids))
        return type(self)(
            *(table.filter(wanted) for table in (self.stays, self.measurements, self.diagnoses))
        )
