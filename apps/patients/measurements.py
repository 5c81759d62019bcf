"""Measurements in the database: packed as little-endian arrays of microseconds and of doubles."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Func, IntegerField, QuerySet, Sum, Value
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThan
from psycopg.types.range import Range

from apps.patients.models import Delivery, MeasurementSeries, Stay
from apps.patients.sql import copy_in, delete_returning, fetch_binary
from ml.arrays import rows_at
from ml.records import MEASUREMENTS, conform
from ml.sources.corrections import VERSIONED, current_values

WIDTH = 8
_COLUMNS = {
    "stay_id": "int8",
    "variable": "text",
    "delivery_id": "int8",
    "times": "bytea",
    "values": "bytea",
    "available_times": "bytea",
    "measurement_ids": "text[]",
    "deliveries": "bytea",
}


def measurements_write(*, rows: pl.DataFrame, stay_keys: Mapping[str, int]) -> None:
    """`rows` are VERSIONED rows, grouped by stay and variable; `stay_keys` maps `stay_id` to primary key."""
    if rows.height:
        copy_in(MeasurementSeries, _COLUMNS | {"delivery_span": "int8range"}, _packed(rows, stay_keys))


def _packed(rows: pl.DataFrame, stay_keys: Mapping[str, int]) -> Iterator[tuple[Any, ...]]:
    times, available, deliveries = (
        rows[name].to_physical().to_numpy().astype("<i8") for name in ("time", "available_at", "delivery")
    )
    values, ids = rows["value"].to_numpy().astype("<f8"), rows["measurement_id"]
    stay, variable = (rows[name].to_physical().to_numpy() for name in ("stay_id", "variable"))
    starts = np.flatnonzero(np.append(True, (stay[1:] != stay[:-1]) | (variable[1:] != variable[:-1])))
    runs = (
        rows["stay_id"].gather(starts),
        rows["variable"].gather(starts),
        starts,
        np.append(starts[1:], rows.height),
        np.logical_or.reduceat(available != times, starts),
        np.logical_or.reduceat(ids.is_not_null().to_numpy(), starts),
        np.minimum.reduceat(deliveries, starts),
        np.maximum.reduceat(deliveries, starts),
    )
    columns = (column.to_list() if isinstance(column, pl.Series) else column.tolist() for column in runs)
    for stay_id, name, start, end, delayed, identified, first, last in zip(*columns, strict=True):
        yield (
            stay_keys[stay_id],
            name,
            last,
            times[start:end].tobytes(),
            values[start:end].tobytes(),
            available[start:end].tobytes() if delayed else None,
            ids[start:end].to_list() if identified else None,
            deliveries[start:end].tobytes() if first < last else None,
            Range(first, last + 1) if first < last else None,
        )


def _unpacked(rows: Sequence[tuple[Any, ...]], stay_ids: Mapping[int, str]) -> pl.DataFrame:
    if not rows:
        return VERSIONED.to_frame()
    stays, names, latest, times, values, available, ids, deliveries = zip(*rows, strict=True)
    counts = np.fromiter(map(len, values), np.int64) // WIDTH
    delivery = np.repeat(latest, counts)
    is_merged = np.repeat([packed is not None for packed in deliveries], counts)
    delivery[is_merged] = np.frombuffer(b"".join(filter(None, deliveries)), "<i8")
    owners = pl.DataFrame(
        {"stay_id": [stay_ids[key] for key in stays], "variable": names},
        schema={name: VERSIONED[name] for name in ("stay_id", "variable")},
    )
    frame = rows_at(owners, np.repeat(np.arange(len(rows)), counts)).with_columns(
        time=np.frombuffer(b"".join(times), "<i8"),
        value=np.frombuffer(b"".join(values), "<f8"),
        available_at=np.frombuffer(b"".join(a or t for a, t in zip(available, times, strict=True)), "<i8"),
        delivery=delivery,
    )
    if any(ids):
        flat = [
            one for some, count in zip(ids, counts.tolist(), strict=True) for one in some or [None] * count
        ]
        frame = frame.with_columns(measurement_id=pl.Series(flat, dtype=pl.String))
    return conform(frame, VERSIONED)


def measurement_history(stay_ids: Mapping[int, str], variables: Sequence[str] | None = None) -> pl.DataFrame:
    """VERSIONED rows, replaced ones too. `stay_ids` maps each stay's primary key to its `stay_id`."""
    series = MeasurementSeries.objects.filter(stay__in=list(stay_ids))
    if variables is not None:
        series = series.filter(variable__in=variables)
    return _unpacked(fetch_binary(series.values_list(*_COLUMNS)) if stay_ids else [], stay_ids)


def measurements_of(stay_ids: Mapping[int, str], variables: Sequence[str] | None = None) -> pl.DataFrame:
    """The values that stand once corrections and retractions are applied."""
    return current_values(measurement_history(stay_ids, variables))[MEASUREMENTS.names()]


def series_repack(series: QuerySet[MeasurementSeries], *, without: Delivery | None = None) -> set[int]:
    """Replace these rows by one for each stay and variable. Returns their stays."""
    rows = delete_returning(series, list(_COLUMNS))
    stay_ids = {row[0]: str(row[0]) for row in rows}
    values = _unpacked(rows, stay_ids).sort(pl.col("stay_id", "variable").to_physical(), "time")
    measurements_write(
        rows=values.filter(pl.col("delivery") != without.pk) if without else values,
        stay_keys={stay_id: key for key, stay_id in stay_ids.items()},
    )
    return set(stay_ids)


def measurements_delete(*, delivery: Delivery) -> set[int]:
    """Returns the stays that it had values for."""
    packed = Value(delivery.pk.to_bytes(WIDTH, "little"))
    place = Func(packed, "deliveries", function="position", arg_joiner=" IN ", output_field=IntegerField())
    merged = MeasurementSeries.objects.filter(GreaterThan(place, 0), delivery_span__contains=delivery.pk)
    stays = series_repack(merged.filter(stay__dataset=delivery.dataset_id), without=delivery)
    return stays | {stay for (stay,) in delete_returning(delivery.series.all(), ["stay_id"])}


def values_by_stay(delivery: Delivery) -> dict[str, int]:
    """How many a delivery has just stored, by `stay_id`."""
    return dict(delivery.series.values_list("stay__source_id").annotate(count=Sum(Length("values")) / WIDTH))


def latest_deliveries(stays: QuerySet[Stay], count: int) -> QuerySet[Delivery]:
    """The last few that brought values for these stays, latest first."""
    series = MeasurementSeries.objects.filter(stay__in=stays)
    latest = series.order_by("-delivery_id").values("delivery").distinct()[:count]
    keys: set[int] = set()
    for key, merged in series.filter(delivery__in=latest).values_list("delivery", "deliveries"):
        keys.update(np.frombuffer(merged, "<i8").tolist() if merged else [key])
    return Delivery.objects.filter(pk__in=sorted(keys)[-count:]).order_by("-pk")
