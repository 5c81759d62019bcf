"""Stored patients as `ml.records`, exactly as if they had been read from their files."""

from collections.abc import Iterator, Sequence

import polars as pl
from django.db.models import QuerySet

from apps.patients.measurements import measurements_of
from apps.patients.models import Dataset, Diagnosis, Stay
from apps.patients.sql import frame_of
from ml.records import DIAGNOSES, STAYS, Records, part_numbers
from ml.sources.check_stays import with_possible_follow_up

_PATHS = {
    "stay_id": "source_id",
    "patient_id": "admission__patient__source_id",
    "admission_id": "admission__source_id",
    "hospital": "unit__hospital__name",
    "unit": "unit__name",
    "hospital_admitted_at": "admission__admitted_at",
    "hospital_discharged_at": "admission__discharged_at",
    "followed_until": "admission__followed_until",
    "hospital_death": "admission__died",
    **{name: f"admission__patient__{name}" for name in ("name", "sex", "died_at")},
}


def stays_frame(stays: QuerySet[Stay]) -> pl.DataFrame:
    """STAYS rows with each one's primary key, `pk`."""
    frame = frame_of(stays.order_by("source_id"), _PATHS, pl.Schema({**STAYS, "pk": pl.Int64()}))
    return frame.with_columns(pl.col(pl.String).replace("", None))


def records_of(stays: QuerySet[Stay], variables: Sequence[str] | None = None) -> Records:
    """Some stays of one dataset, with all their measurements or only those of some variables."""
    return _with_data(stays_frame(stays), variables)


def dataset_parts(dataset: Dataset, variables: Sequence[str] | None = None) -> Iterator[Records]:
    return parts_of(dataset.stays.all(), variables)


def parts_of(chosen: QuerySet[Stay], variables: Sequence[str] | None = None) -> Iterator[Records]:
    """Any number of one dataset's stays in bounded memory, some patients at a time."""
    stays = with_possible_follow_up(stays_frame(chosen))
    for _, part in (
        stays.with_columns(part=part_numbers()).sort("part", "stay_id").group_by("part", maintain_order=True)
    ):
        yield _with_data(part, variables)


def _with_data(stays: pl.DataFrame, variables: Sequence[str] | None) -> Records:
    stay_ids = dict(stays.select("pk", "stay_id").iter_rows())
    codes = Diagnosis.objects.filter(stay__in=list(stay_ids))
    diagnoses = frame_of(codes, {"stay_id": "stay__source_id"}, DIAGNOSES).unique(maintain_order=True)
    return Records(stays.select(STAYS.names()), measurements_of(stay_ids, variables), diagnoses)
