"""The one way in for the API and the forms: guard a batch, deliver it once, and account for every row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

import polars as pl
from django.db import transaction

from apps.accounts import audit
from apps.feed.batches import Batch, Row, Sender, standing
from apps.feed.guards import NO_SUCH_STAY, guard
from apps.feed.models import Receipt
from apps.feed.revisions import SUPERSEDED, drop_superseded, revisions_write
from apps.intake.services import delivery_import
from apps.patients.measurements import measurement_history
from apps.patients.models import Delivery, Stay
from apps.patients.reading import stays_frame
from apps.patients.sql import lock_until_commit
from ml.clinical.vocabulary import OLDEST_AGE
from ml.errors import InputError
from ml.records import STAYS


class NoSuchStayError(InputError):
    pass


class KeyReusedError(InputError):
    pass


class Fingerprint(NamedTuple):
    """Digests of what makes two requests the same request, and of the body."""

    key: str
    content: str


@dataclass
class Account:
    """`received` equals `stored` and `duplicates`, plus the rows listed in `set_aside` and `unmapped`."""

    received: int
    unmapped: list[Row]
    delivery: UUID | None = None
    repeated: bool = False
    stored: int = 0
    duplicates: int = 0
    set_aside: list[Row] = field(default_factory=list)


@transaction.atomic
def batch_deliver(*, sender: Sender, batch: Batch, request: Fingerprint | None = None) -> Account:
    """Store what can be stored. A retry of a `request` offers again only the rows that were set aside."""
    unmapped = [
        row for row in standing(batch.readings) if not row.get("variable") and not row.get("retracted")
    ]
    account = Account(len(batch), [{"line": row["line"], "name": row["source_name"]} for row in unmapped])
    mapped = [
        row for row in batch.readings if row.get("problem") or row.get("variable") or row.get("retracted")
    ]
    batch = replace(batch, readings=mapped)

    receipt = _receipt(request) if request else None
    if receipt:
        offered = batch.only(set(receipt.open_lines))
        account.delivery, account.repeated = receipt.delivery.uuid, True
        account.duplicates, batch = len(batch) - len(offered), offered
        if not batch:
            return account

    delivery = _deliver(sender, batch, account)
    account.delivery = delivery.uuid
    if request:
        open_lines = sorted({row["line"] for row in account.set_aside if row["reason"] != SUPERSEDED})
        first = receipt.delivery if receipt else delivery
        Receipt.objects.bulk_create(
            [Receipt(key=request.key, content=request.content, delivery=first, open_lines=open_lines)],
            update_conflicts=True,
            unique_fields=["key"],
            update_fields=["content", "delivery", "open_lines"],
        )
    return account


@transaction.atomic
def batch_deliver_whole(*, sender: Sender, batch: Batch, request: Fingerprint | None = None) -> Account:
    """Store every row or, with the first reason against one, none."""
    account = batch_deliver(sender=sender, batch=batch, request=request)
    for row in account.set_aside:
        raise (NoSuchStayError if row["reason"] == NO_SUCH_STAY else InputError)(f"{row['reason']}.")
    return account


def _receipt(request: Fingerprint) -> Receipt | None:
    # A retry that overlaps its original waits here, and then finds its receipt.
    lock_until_commit("request", int(request.key[:7], 16))
    receipts = Receipt.objects.filter(key=request.key, delivery__withdrawn_at=None)
    receipt = receipts.select_related("delivery").first()
    if receipt and receipt.content != request.content:
        raise KeyReusedError("This Idempotency-Key was used for a different request; give each its own.")
    return receipt


def _deliver(sender: Sender, batch: Batch, account: Account) -> Delivery:
    # The lock that `delivery_import` takes, and the stays, taken early so that the guards' findings hold.
    lock_until_commit("dataset", sender.dataset.pk, shared=not batch.stays)
    stays = sender.dataset.stays.filter(source_id__in={row["stay_id"] for row in standing(list(batch))})
    locked = stays.order_by("pk").select_for_update(no_key=True).only("source_id", "unit_id", "dataset_id")
    known = {stay.source_id: stay for stay in locked}

    _locate_retractions(batch, known)
    guard(batch, sender, known)
    drop_superseded(batch, known)
    news = batch.stays
    if known and batch.stays:
        facts = stays_frame(stays).rows_by_key("stay_id", named=True, unique=True, include_key=True)
        news = [row for row in batch.stays if row.get("problem") or _is_news(row, facts.get(row["stay_id"]))]
    source = replace(batch, stays=news).source()
    delivery = delivery_import(dataset=sender.dataset, source=source, actor=sender.actor).delivery

    tallies = delivery.report["tallies"].values()
    # One code can turn out to be several.
    account.received += delivery.report["tallies"]["diagnoses"]["read"] - len(batch.diagnoses)
    account.stored = sum(tally["stored"] for tally in tallies)
    account.duplicates += sum(tally["duplicates"] for tally in tallies) + len(batch.stays) - len(news)
    if any(tally["set_aside"] for tally in tallies):
        rows = delivery.set_aside_rows.order_by("line", "name").values("line", "name", "reason")
        account.set_aside = [dict(row) for row in rows]
    refused = {row["line"] for row in account.set_aside}
    revisions_write(batch=batch.only({row["line"] for row in batch} - refused), delivery=delivery)
    if news:
        stated = delivery.statements.values_list("stay__uuid", flat=True)
        audit.record(actor=sender.actor, action="stay.changed", subjects=stated, detail={"by": batch.format})
    return delivery


def _is_news(row: Row, stay: Row | None) -> bool:
    told = row | {"age": OLDEST_AGE} if (row.get("age") or 0) > OLDEST_AGE else row
    return stay is None or any(told.get(name) not in (None, "", stay[name]) for name in STAYS)


def _locate_retractions(batch: Batch, known: Mapping[str, Stay]) -> None:
    """A retraction may give only its `measurement_id`; storage needs the variable and time as well."""
    vague = [
        row
        for row in standing(batch.readings)
        if row.get("retracted") and not (row.get("variable") and row.get("time"))
    ]
    if not vague:
        return
    stay_ids = {known[row["stay_id"]].pk: row["stay_id"] for row in vague if row["stay_id"] in known}
    history = measurement_history(stay_ids).filter(pl.col("measurement_id").is_not_null()).sort("delivery")
    sent = history.select("stay_id", "measurement_id", "variable", "time").rows(named=True)
    places = {
        (row["stay_id"], row["measurement_id"]): {"variable": row["variable"], "time": row["time"]}
        for row in (*sent, *standing(batch.readings))
        if row.get("measurement_id") and row.get("variable") and row.get("time")
    }
    unknown = {"problem": "No value has this measurement_id; give its variable and time too"}
    for row in vague:
        row |= places.get((row["stay_id"], row.get("measurement_id")), unknown)
