"""Made-up patients, written the way a test wants to read them."""

from datetime import UTC, datetime, timedelta

import polars as pl

from ml.clinical.catalogue import variable
from ml.features.asof import AsOf
from ml.records import Records
from ml.sources.extract import extract
from ml.sources.source import DIAGNOSIS_ROWS, READINGS, STAY_ROWS, FrameSource

ADMITTED = datetime(2024, 3, 1, 8, tzinfo=UTC)

WELL = {
    "heart_rate": 76,
    "systolic_bp": 124,
    "diastolic_bp": 68,
    "temperature": 36.9,
    "gcs": 15,
    "urine_output": 90,
    "creatinine": 0.9,
    "bun": 14,
    "sodium": 139,
    "wbc": 8,
    "lactate": 1.1,
}
SICK = WELL | {
    "heart_rate": 128,
    "systolic_bp": 84,
    "diastolic_bp": 44,
    "gcs": 6,
    "urine_output": 10,
    "creatinine": 3.4,
    "bun": 72,
    "wbc": 24,
    "lactate": 7.5,
}


def at(hours, admitted=ADMITTED):
    return admitted + timedelta(hours=hours)


def stay(stay_id="s", **facts):
    return {"stay_id": stay_id, "admitted_at": ADMITTED, "age": 70, "sex": "F", **facts}


def reading(name, value, hour=1, stay_id="s", admitted=ADMITTED, **columns):
    written = {"text": value} if isinstance(value, str) else {"value": value}
    row = {"stay_id": stay_id, "variable": name, "time": at(hour, admitted), **written}
    return row | {"unit": variable(name).unit if name else None, **columns}


def hourly(values, hours, **columns):
    return [
        reading(name, value, hour, **columns)
        for hour in range(1, hours + 1)
        for name, value in values.items()
    ]


def source(stays=(), readings=(), diagnoses=()):
    return FrameSource(
        "test",
        pl.DataFrame(list(stays), schema=STAY_ROWS),
        [pl.DataFrame(list(readings), schema=READINGS)],
        pl.DataFrame(list(diagnoses), schema=DIAGNOSIS_ROWS),
    )


def read(stays=(), readings=(), diagnoses=()):
    """The checked records, the ledger and the reasons for what was set aside."""
    with extract(source(stays, readings, diagnoses)) as contents:
        checked = Records.concat(contents.records())
        return (
            checked,
            contents.ledger,
            [reason for rows in contents.set_aside() for reason in rows["reason"]],
        )


def records(stays=(), readings=(), diagnoses=()):
    return read(stays, readings, diagnoses)[0]


def view(readings, hour=24, **facts):
    return AsOf(records([stay(**facts)], readings), pl.DataFrame({"stay_id": ["s"], "moment": [at(hour)]}))


def contents(some):
    """Records as plain sorted rows, to compare two ways of arriving at them."""
    tables = some.stays, some.measurements.cast({pl.Categorical: pl.String}), some.diagnoses
    return [table.sort(pl.all()).rows() for table in tables]
