"""Writing patients, admissions and stays, and the statements they are made from."""

from collections.abc import Collection, Mapping

import polars as pl
from django.db import models
from django.db.models import QuerySet
from django.db.models.functions import Cast

from apps.accounts import audit
from apps.accounts.models import Unit
from apps.accounts.services import unit_ensure
from apps.patients.bulk import upsert
from apps.patients.models import Admission, Dataset, Delivery, Diagnosis, Patient, Stay, StayStatement
from apps.patients.models.stay import StayQuerySet
from apps.patients.sql import copy_in
from ml.records import STAYS, TIME
from ml.sources.check_stays import STATEMENTS

_TIMES = [name for name, dtype in STAYS.items() if dtype == TIME]
_ISO = "%Y-%m-%dT%H:%M:%S%.fZ"
_STAY_FIELDS = (
    *("bed", "age", "admission_type", "admitted_from", "admitted_at", "present_until"),
    *("ready_to_leave_at", "discharged_at", "discharged_to"),
)


def with_relatives(dataset: Dataset, stay_ids: Collection[str], patient_ids: Collection[str]) -> StayQuerySet:
    """These stays and every other stay of their patients or of these patients."""
    owners = dataset.stays.filter(source_id__in=stay_ids).values_list("admission__patient", flat=True)
    named = dataset.patients.filter(source_id__in=patient_ids).values_list("pk", flat=True)
    return Stay.objects.filter(admission__patient__in=owners.union(named))


def statements_about(stays: QuerySet[Stay]) -> pl.DataFrame:
    rows = StayStatement.objects.filter(stay__in=stays).values_list(
        "delivery", Cast("facts", models.TextField())
    )
    stored = pl.DataFrame(list(rows), schema={"delivery": pl.Int64, "facts": pl.String}, orient="row")
    facts = pl.col("facts").str.json_decode(pl.Struct({**STAYS, **dict.fromkeys(_TIMES, pl.String)}))
    return (
        stored.select("delivery", facts.struct.unnest())
        .with_columns(pl.col(_TIMES).str.to_datetime(_ISO, time_unit="us", time_zone="UTC"))
        .select(STATEMENTS.names())
    )


def statements_write(*, delivery: Delivery, statements: pl.DataFrame, stay_keys: Mapping[str, int]) -> None:
    rows = (
        (
            stay_keys[facts["stay_id"]],
            delivery.pk,
            {name: fact for name, fact in facts.items() if fact is not None},
        )
        for facts in statements.with_columns(pl.col(_TIMES).dt.strftime(_ISO)).iter_rows(named=True)
    )
    copy_in(StayStatement, {"stay_id": "int8", "delivery_id": "int8", "facts": "jsonb"}, rows)


def diagnoses_write(*, delivery: Delivery, diagnoses: pl.DataFrame, stay_keys: Mapping[str, int]) -> None:
    columns = {
        "stay_id": "int8",
        "delivery_id": "int8",
        "system": "text",
        "code": "text",
        "recorded_at": "timestamptz",
    }
    copy_in(
        Diagnosis, columns, ((stay_keys[stay], delivery.pk, *code) for stay, *code in diagnoses.iter_rows())
    )


def stays_write(*, dataset: Dataset, stays: pl.DataFrame, actor: audit.Actor) -> None:
    """Create or update folded stays, given whole: with every stay of each patient."""
    units = _units(stays, actor)
    stays = stays.with_columns(pl.col(pl.String).fill_null(""))

    people = stays.unique("patient_id").select("name", "sex", "died_at", source_id="patient_id")
    patients = _upsert(Patient, people.with_columns(dataset_id=dataset.pk), "dataset_id")
    stays = stays.join(patients.select(patient_id="source_id", patient_key="pk"), on="patient_id")

    visits = stays.unique(["patient_key", "admission_id"]).select(
        "followed_until",
        patient_id="patient_key",
        source_id="admission_id",
        admitted_at="hospital_admitted_at",
        discharged_at="hospital_discharged_at",
        died="hospital_death",
    )
    admissions = _upsert(Admission, visits, "patient_id")
    keys = admissions.select(patient_key="patient_id", admission_id="source_id", admission_key="pk")
    stays = stays.join(keys, on=["patient_key", "admission_id"]).join(units, on=["hospital", "unit"])

    rows = stays.select(
        *_STAY_FIELDS, "unit_id", source_id="stay_id", admission_id="admission_key", dataset_id=dataset.pk
    )
    _upsert(Stay, rows, "dataset_id")


def orphans_delete(*, patients: Collection[int]) -> None:
    """Drop those of these patients, and of their admissions, that no stay refers to any more."""
    Admission.objects.filter(patient__in=patients, stays=None).delete()
    Patient.objects.filter(pk__in=patients, admissions=None).delete()


def _units(stays: pl.DataFrame, actor: audit.Actor) -> pl.DataFrame:
    wanted = stays.select("hospital", "unit").unique().sort("hospital", "unit")
    existing = Unit.objects.filter(hospital__name__in=wanted["hospital"].to_list())
    keys = {
        (hospital, name): pk for hospital, name, pk in existing.values_list("hospital__name", "name", "pk")
    }
    found = [
        keys.get(pair) or unit_ensure(actor=actor, hospital=pair[0], name=pair[1]).pk
        for pair in wanted.rows()
    ]
    return wanted.with_columns(unit_id=pl.Series(found, dtype=pl.Int64))


def _upsert(model: type[models.Model], rows: pl.DataFrame, parent: str) -> pl.DataFrame:
    keys = upsert(model, rows.to_dicts(), unique=[parent, "source_id"])
    return rows.with_columns(pk=pl.Series(keys, dtype=pl.Int64))
