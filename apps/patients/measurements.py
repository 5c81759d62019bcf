"""Measurements in the database: packed as little-endian arrays of microseconds and of doubles."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from apps.patients.models import Delivery, MeasurementSeries
from apps.patients.sql import copy_in, fetch_binary
from ml.arrays import rows_at
from ml.records import MEASUREMENTS, conform
from ml.sources.corrections import VERSIONED, current_values

_WIDTH = 8
_COLUMNS = {
    "stay_id": "int8",
    "variable": "text",
    "delivery_id": "int8",
    "times": "bytea",
    "values": "bytea",
    "available_times": "bytea",
    "measurement_ids": "text[]",
}


def measurements_write(*, delivery: Delivery, rows: pl.DataFrame, stay_keys: Mapping[str, int]) -> None:
    """`rows` are DELIVERED rows, grouped by stay and variable; `stay_keys` maps `stay_id` to primary key."""
    if rows.height:
        copy_in(MeasurementSeries, _COLUMNS, _packed(delivery, rows, stay_keys))


def _packed(
    delivery: Delivery, rows: pl.DataFrame, stay_keys: Mapping[str, int]
) -> Iterator[tuple[Any, ...]]:
    times, available = (rows[name].to_physical().to_numpy() for name in ("time", "available_at"))
    time_bytes, available_bytes = times.astype("<i8").tobytes(), available.astype("<i8").tobytes()
    value_bytes = rows["value"].to_numpy().astype("<f8").tobytes()
    ids = rows["measurement_id"]

    owners = rows.select(pl.col("stay_id", "variable").to_physical()).to_numpy().astype(np.int64)
    starts = np.flatnonzero(np.diff(owners, axis=0, prepend=-1).any(axis=1))
    ends = np.append(starts[1:], rows.height)
    runs = rows.select("stay_id", "variable")[starts].with_columns(
        start=starts,
        end=ends,
        delayed=np.logical_or.reduceat(available != times, starts),
        identified=np.logical_or.reduceat(ids.is_not_null().to_numpy(), starts),
    )
    for stay_id, variable, start, end, delayed, identified in runs.iter_rows():
        run = slice(start * _WIDTH, end * _WIDTH)
        yield (
            stay_keys[stay_id],
            variable,
            delivery.pk,
            time_bytes[run],
            value_bytes[run],
            available_bytes[run] if delayed else None,
            ids[start:end].to_list() if identified else None,
        )


def measurement_history(stay_ids: Mapping[int, str], variables: Sequence[str] | None = None) -> pl.DataFrame:
    """VERSIONED rows, replaced ones too. `stay_ids` maps each stay's primary key to its `stay_id`."""
    series = MeasurementSeries.objects.filter(stay__in=list(stay_ids))
    if variables is not None:
        series = series.filter(variable__in=variables)
    rows = fetch_binary(series.values_list(*_COLUMNS)) if stay_ids else []
    if not rows:
        return VERSIONED.to_frame()
    stays, names, deliveries, times, values, available, ids = zip(*rows, strict=True)
    counts = np.fromiter(map(len, values), np.int64) // _WIDTH
    owners = pl.DataFrame(
        {"stay_id": [stay_ids[key] for key in stays], "variable": names, "delivery": deliveries},
        schema={name: VERSIONED[name] for name in ("stay_id", "variable", "delivery")},
    )
    frame = rows_at(owners, np.repeat(np.arange(len(rows)), counts)).with_columns(
        time=np.frombuffer(b"".join(times), "<i8"),
        value=np.frombuffer(b"".join(values), "<f8"),
        available_at=np.frombuffer(b"".join(a or t for a, t in zip(available, times, strict=True)), "<i8"),
    )
    if any(ids):
        flat = [
            one for some, count in zip(ids, counts.tolist(), strict=True) for one in some or [None] * count
        ]
        frame = frame.with_columns(measurement_id=pl.Series(flat, dtype=pl.String))
    return conform(frame, VERSIONED)


def measurements_of(stay_ids: Mapping[int, str], variables: Sequence[str] | None = None) -> pl.DataFrame:
    """The values that stand once corrections and retractions are applied."""
    return current_values(measurement_history(stay_ids, variables)).select(MEASUREMENTS.names())
