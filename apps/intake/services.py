"""Taking a delivery in, and taking it back out. Files, the feed and forms all come through here."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import uuid4

import polars as pl
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.intake.models import SavedMapping
from apps.intake.storing import contents_write, stays_rescore
from apps.patients.measurements import measurements_delete
from apps.patients.models import Dataset, Delivery, Stay
from apps.patients.models.dataset import SYNTHETIC_HISTORY
from apps.patients.reading import stays_frame
from apps.patients.sql import lock_until_commit
from apps.patients.stays import (
    orphans_delete,
    statements_about,
    stays_write,
    with_relatives,
)
from ml.errors import InputError
from ml.sources.check_stays import fold_stays
from ml.sources.extract import Earlier, Progress, extract
from ml.sources.files import SourceFile
from ml.sources.reading import recognise
from ml.sources.source import FrameSource, Source

_LISTED_FILES = 100


class Receipt(NamedTuple):
    delivery: Delivery
    # The dataset had this delivery already, and nothing changed.
    repeated: bool


def dataset_ensure(*, name: str) -> Dataset:
    """The dataset that files may be imported into under this name, created if it is new."""
    name = name.strip()
    if name in (Dataset.Kind.SYNTHETIC, Dataset.Kind.REPLAY, SYNTHETIC_HISTORY):
        raise InputError(f"'{name}' is the demo's own dataset; choose another name.")
    try:
        Dataset(name=name).clean_fields()
    except ValidationError as error:
        raise InputError(f"Check the dataset's name: {error.messages[0]}") from error
    kind = Dataset.Kind.LIVE if name == Dataset.Kind.LIVE else Dataset.Kind.HISTORICAL
    return Dataset.objects.get_or_create(name=name, defaults={"kind": kind})[0]


@transaction.atomic
def files_import(
    *,
    dataset_name: str,
    files: Sequence[SourceFile],
    mapping: dict[str, Any] | None,
    actor: audit.Actor,
    progress: Progress | None = None,
) -> Receipt:
    """Import opened files. The same contents with the same mapping are taken only once."""
    source = recognise(files, mapping, settings.TIME_ZONE, SavedMapping.objects.documents())
    dataset, key = dataset_ensure(name=dataset_name), _content_key(source.files, mapping)
    delivery, repeated = delivery_import(
        dataset=dataset, source=source, actor=actor, key=key, progress=progress
    )
    if not repeated:
        _refuse_if_empty(delivery.report)
        used = {file.name for file in source.files}
        unused = [file.name for file in files if file.name not in used]
        delivery.report |= {
            "files": sorted(used)[:_LISTED_FILES],
            "file_count": len(used),
            "unused_files": unused[:_LISTED_FILES],
            "unused_file_count": len(unused),
            "mapping": mapping,
            "confirmed_columns": source.confirmed_columns(),
        }
        delivery.save(update_fields=["report"])
    return Receipt(delivery, repeated)


@transaction.atomic
def delivery_import(
    *,
    dataset: Dataset,
    source: Source,
    actor: audit.Actor,
    key: str | None = None,
    progress: Progress | None = None,
) -> Receipt:
    """Store a source's rows, all or nothing. With no `key`, every call is a new delivery."""
    in_memory = source if isinstance(source, FrameSource) else None
    only_values = bool(in_memory and in_memory.stay_rows.is_empty() and key is None)
    dataset_lock(dataset, for_statements=not only_values)
    if key and (earlier := dataset.deliveries.filter(key=key, withdrawn_at=None).first()):
        return Receipt(earlier, repeated=True)

    with extract(source, _earlier(dataset, in_memory), progress) as contents:
        delivery = Delivery.objects.create(
            dataset=dataset,
            key=key or uuid4().hex,
            format=source.format,
            from_files=not in_memory,
            delivered_by=audit.name_of(actor),
        )
        contents_write(delivery=delivery, contents=contents, actor=actor)
    if delivery.from_files:
        audit.record(
            actor=actor,
            action="delivery.imported",
            subjects=[delivery.uuid],
            detail={"dataset": dataset.name},
        )
    return Receipt(delivery, repeated=False)


def _earlier(dataset: Dataset, in_memory: FrameSource | None) -> Earlier:
    """No more of the dataset than the delivery can touch."""
    if in_memory is None:
        return Earlier.stated(statements_about(dataset.stays.all()))
    stay_ids = in_memory.named("stay_id")
    if in_memory.stay_rows.is_empty():
        return Earlier(stays_frame(dataset.stays.filter(source_id__in=stay_ids)).drop("pk"))
    return Earlier.stated(statements_about(with_relatives(dataset, stay_ids, in_memory.named("patient_id"))))


def dataset_lock(dataset: Dataset, *, for_statements: bool) -> None:
    """Deliveries about stays take turns; values run beside them. A withdrawal has the dataset to itself."""
    lock_until_commit("dataset", dataset.pk, shared=True)
    if for_statements:
        lock_until_commit("statements", dataset.pk)


@transaction.atomic
def delivery_withdraw(*, delivery: Delivery, actor: audit.Actor) -> None:
    """Leave the dataset as it would be had this delivery never come."""
    dataset = delivery.dataset
    lock_until_commit("dataset", dataset.pk)
    delivery.refresh_from_db()
    if delivery.withdrawn_at:
        return
    stated = set(delivery.statements.values_list("stay__source_id", flat=True))
    changed = {*measurements_delete(delivery=delivery), *delivery.diagnoses.values_list("stay", flat=True)}
    relatives = dict(with_relatives(dataset, stated, ()).values_list("pk", "admission__patient"))
    for rows in (delivery.statements, delivery.diagnoses, delivery.set_aside_rows):
        rows.all().delete()

    remaining = fold_stays(statements_about(Stay.objects.filter(pk__in=relatives))).drop_nulls("admitted_at")
    gone = dataset.stays.filter(source_id__in=stated.difference(remaining["stay_id"]))
    _refuse_if_built_on(gone)
    if remaining.filter(pl.col("discharged_at") < pl.col("admitted_at")).height:
        raise InputError(
            "Without this delivery a stay would end before it starts; withdraw the later ones first."
        )
    gone.delete()
    stays_write(dataset=dataset, stays=remaining, actor=actor)
    orphans_delete(patients=set(relatives.values()))

    delivery.withdrawn_at, delivery.withdrawn_by = timezone.now(), audit.name_of(actor)
    delivery.save(update_fields=["withdrawn_at", "withdrawn_by"])
    audit.record(
        actor=actor, action="delivery.withdrawn", subjects=[delivery.uuid], detail={"dataset": dataset.name}
    )
    stays_rescore(dataset=dataset, stays=changed.union(relatives))


def _content_key(files: Sequence[SourceFile], mapping: dict[str, Any] | None) -> str:
    digests = []
    for file in files:
        with file.open_stored() as stream:
            # In some formats the file's own name is the stay's identifier.
            digests.append(file.stem + hashlib.file_digest(stream, "sha256").hexdigest())  # type: ignore[call-overload]
    return hashlib.sha256(json.dumps([sorted(digests), mapping], sort_keys=True).encode()).hexdigest()


def _refuse_if_empty(report: dict[str, Any]) -> None:
    if not any(tally["stored"] for tally in report["tallies"].values()):
        cause = next(
            (f"{item['reason']} ({item['rows']:,} rows)" for item in report["reasons"]), "no row is mapped"
        )
        raise InputError(f"Nothing in these files could be stored: {cause}.")


def _refuse_if_built_on(stays: QuerySet[Stay]) -> None:
    holds_them = Q(statements__stay__in=stays), Q(series__stay__in=stays), Q(diagnoses__stay__in=stays)
    for condition in holds_them:
        if later := Delivery.objects.filter(condition).order_by("-pk").first():
            when = timezone.localtime(later.delivered_at).strftime("%d %b %Y, %H:%M")
            raise InputError(f"The {later.format} delivery of {when} adds to these stays; withdraw it first.")
