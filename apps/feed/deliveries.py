"""The one way in for the API and the forms: deliver each batch once, and account for every row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from apps.feed.batches import Batch, Row, Sender, standing
from apps.feed.guards import NO_SUCH_STAY
from apps.feed.models import Receipt
from apps.feed.revisions import SUPERSEDED
from apps.feed.storing import batches_store
from apps.patients.bulk import save_all
from apps.patients.sql import lock_each_until_commit
from ml.errors import InputError


class NoSuchStayError(InputError):
    pass


class KeyReusedError(InputError):
    pass


class Fingerprint(NamedTuple):
    """Digests of what makes two requests the same request, and of the body."""

    key: str
    content: str


class Offer(NamedTuple):
    batch: Batch
    # A form has none, and is never taken for a retry.
    request: Fingerprint | None = None


@dataclass
class Account:
    """`received` equals `stored` and `duplicates`, plus the rows listed in `set_aside` and `unmapped`."""

    unmapped: list[Row]
    delivery: UUID | None = None
    repeated: bool = False
    stored: int = 0
    duplicates: int = 0
    set_aside: list[Row] = field(default_factory=list)
    received: int = 0


@transaction.atomic
def offers_deliver(*, sender: Sender, offers: Sequence[Offer]) -> list[Account]:
    """Store what can be stored. A retry offers again only the rows that were set aside.

    Several offers make one delivery, so they must hold only readings, and of different stays.
    """
    earlier = _receipts([offer.request for offer in offers if offer.request])
    accounts, waiting = [], []
    for batch, request in offers:
        receipt = earlier.get(request.key) if request else None
        account, fresh = _open_account(batch, receipt)
        accounts.append(account)
        if fresh or not receipt:
            waiting.append((fresh, account, request, receipt))
    if not waiting:
        return accounts

    delivery, outcomes = batches_store(sender=sender, batches=[fresh for fresh, *_ in waiting])
    receipts = []
    for (_, account, request, receipt), outcome in zip(waiting, outcomes, strict=True):
        account.delivery, account.stored, account.set_aside = delivery.uuid, outcome.stored, outcome.set_aside
        account.received += outcome.added
        account.duplicates += outcome.duplicates
        if request:
            open_lines = sorted({row["line"] for row in account.set_aside if row["reason"] != SUPERSEDED})
            first = receipt.delivery if receipt else delivery
            receipts.append(Receipt(**request._asdict(), delivery=first, open_lines=open_lines))
    save_all(receipts)
    return accounts


@transaction.atomic
def batch_deliver_whole(*, sender: Sender, batch: Batch, request: Fingerprint | None = None) -> Account:
    """Store every row or, with the first reason against one, none."""
    (account,) = offers_deliver(sender=sender, offers=[Offer(batch, request)])
    for row in account.set_aside:
        raise (NoSuchStayError if row["reason"] == NO_SUCH_STAY else InputError)(f"{row['reason']}.")
    return account


def _receipts(requests: Sequence[Fingerprint]) -> dict[str, Receipt]:
    if not requests:
        return {}
    # A retry that overlaps its original waits here, and then finds its receipt.
    lock_each_until_commit("request", (int(request.key[:7], 16) for request in requests))
    contents = dict(requests)
    found = Receipt.objects.filter(key__in=contents).select_related("delivery").defer("delivery__report")
    receipts = {receipt.key: receipt for receipt in found if not receipt.delivery.withdrawn_at}
    if any(receipt.content != contents[key] for key, receipt in receipts.items()):
        raise KeyReusedError("This Idempotency-Key was used for a different request; give each its own.")
    return receipts


def _open_account(batch: Batch, receipt: Receipt | None) -> tuple[Account, Batch]:
    """What can be said before storing anything, and a copy of the rows still to be stored."""

    def is_unmapped(reading: Row) -> bool:
        return not reading.get("variable") and not reading.get("retracted")

    unmapped = filter(is_unmapped, standing(batch.readings))
    account = Account(
        [{"line": row["line"], "name": row["source_name"]} for row in unmapped], received=len(batch)
    )
    mapped = replace(
        batch, readings=[row for row in batch.readings if row.get("problem") or not is_unmapped(row)]
    )
    open_lines = set(receipt.open_lines) if receipt else None
    fresh = mapped.where(lambda row: open_lines is None or row["line"] in open_lines)
    if receipt:
        account.delivery, account.repeated = receipt.delivery.uuid, True
        account.duplicates = len(mapped) - len(fresh)
    return account, fresh
