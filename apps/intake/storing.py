"""Writing a checked delivery to the database, and marking what it changed for scoring."""

from collections.abc import Collection

import polars as pl
from celery import current_app
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Coalesce, Now

from apps.accounts import audit
from apps.intake.quality import Profile, delivered_records, ledger_report
from apps.patients.measurements import measurements_write
from apps.patients.models import Admission, Dataset, Delivery, Patient, SetAsideRow, Stay
from apps.patients.sql import copy_in, statistics_update
from apps.patients.stays import (
    diagnoses_write,
    orphans_delete,
    statements_write,
    stays_write,
)
from ml.sources.checks import SET_ASIDE
from ml.sources.extract import Extract

_MANY_STAYS = 100


def contents_write(*, delivery: Delivery, contents: Extract, actor: audit.Actor) -> None:
    dataset, stated, concerned = delivery.dataset, contents.statements, contents.concerned
    if stated.height:
        _stays_write(dataset, contents, actor)
    stay_keys = dict(dataset.stays.filter(source_id__in=concerned).values_list("source_id", "pk"))
    if stated.height:
        statements_write(delivery=delivery, statements=stated, stay_keys=stay_keys)
    if contents.diagnoses.height:
        diagnoses_write(delivery=delivery, diagnoses=contents.diagnoses, stay_keys=stay_keys)

    profile = Profile()
    for part, rows in contents.measurement_parts():
        measurements_write(rows=rows.with_columns(delivery=pl.lit(delivery.pk)), stay_keys=stay_keys)
        if delivery.from_files:
            profile.add(
                delivered_records(contents.stays_of(part), rows, stated, contents.diagnoses),
                with_outcomes=stated.height > 0,
            )
    for rows in contents.set_aside():
        _set_aside_write(delivery, rows)

    delivery.report = ledger_report(contents.ledger) | (profile.report() if delivery.from_files else {})
    delivery.save(update_fields=["report"])
    stays_rescore(dataset=dataset, stays=stay_keys.values())


def _stays_write(dataset: Dataset, contents: Extract, actor: audit.Actor) -> None:
    patients = contents.stays.join(contents.statements, on="stay_id", how="semi")
    affected = contents.stays.join(patients, on="patient_id", how="semi")
    # Locked now, with those that only get values, because the feed is writing beside this delivery.
    existing = dataset.stays.filter(source_id__in=contents.concerned.union(affected["stay_id"])).locked()
    former_patients = set(existing.values_list("admission__patient", flat=True))
    stays_write(dataset=dataset, stays=affected, actor=actor)
    if affected.height >= _MANY_STAYS:
        statistics_update(Patient, Admission, Stay)
    # A stay may have been moved to another patient or admission, leaving its old one empty.
    orphans_delete(patients=former_patients)


def _set_aside_write(delivery: Delivery, rows: pl.DataFrame) -> None:
    texts = pl.col(pl.String).fill_null("").str.slice(0, 500).str.replace_all("\0", "\ufffd", literal=True)
    columns = {name: "int8" if name == "line" else "text" for name in SET_ASIDE} | {"delivery_id": "int8"}
    copy_in(SetAsideRow, columns, rows.with_columns(texts, delivery_id=delivery.pk).iter_rows())


def stays_rescore(*, dataset: Dataset, stays: Collection[int]) -> None:
    if dataset.kind == Dataset.Kind.HISTORICAL or not stays:
        return
    locked = Stay.objects.filter(pk__in=stays).locked()
    Stay.objects.filter(pk__in=locked.values("pk")).update(
        revision=F("revision") + 1, unscored_since=Coalesce("unscored_since", Now())
    )
    # If this message is lost, the next tick finds the stays unscored all the same.
    transaction.on_commit(lambda: current_app.send_task("bedside.score"), robust=True)
