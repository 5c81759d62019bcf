"""Stored stays with the time at which each thing about them reached icuweb."""

from collections.abc import Iterator

import polars as pl
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from apps.patients.measurements import measurement_history
from apps.patients.models import Delivery, Diagnosis, Stay
from apps.patients.reading import stays_frame
from apps.patients.sql import frame_of
from ml.localising.replay import History
from ml.records import DIAGNOSES, STAYS, TIME, part_numbers

_ARRIVALS = pl.Schema({"delivery": pl.Int64(), "arrived_at": TIME})
_CODES = pl.Schema({**DIAGNOSES, "arrived_at": TIME})
_CODE_PATHS = {"stay_id": "stay__source_id", "arrived_at": "delivery__delivered_at"}


def histories_of(stays: QuerySet[Stay]) -> Iterator[History]:
    for part in stays_frame(stays).with_columns(part=part_numbers()).partition_by("part"):
        stay_ids = dict(part.select("pk", "stay_id").iter_rows())
        values = measurement_history(stay_ids)
        # One array, since a live feed makes far more deliveries than a query can have parameters.
        numbers = RawSQL("SELECT unnest(%s::bigint[])", [values["delivery"].unique().to_list()])
        deliveries = Delivery.objects.filter(pk__in=numbers)
        arrivals = frame_of(deliveries, {"delivery": "pk", "arrived_at": "delivered_at"}, _ARRIVALS)
        yield History(
            part.select(STAYS.names()),
            values.join(arrivals, on="delivery", maintain_order="left"),
            frame_of(Diagnosis.objects.filter(stay__in=list(stay_ids)), _CODE_PATHS, _CODES),
        )
