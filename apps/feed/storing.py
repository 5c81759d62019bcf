"""Guarding batches and storing them as one delivery."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from apps.accounts import audit
from apps.feed.batches import Batch, Row, Sender, standing
from apps.feed.guards import guard
from apps.feed.revisions import drop_superseded, revisions_write
from apps.intake.services import dataset_lock, delivery_import
from apps.patients.measurements import measurement_history, values_by_stay
from apps.patients.models import Delivery, Stay
from apps.patients.reading import stays_frame
from apps.patients.stays import with_relatives
from ml.clinical.vocabulary import OLDEST_AGE
from ml.records import STAYS


class Outcome(NamedTuple):
    """What became of one batch's rows."""

    stored: int
    duplicates: int
    set_aside: list[Row]
    # One diagnosis code can turn out to be several.
    added: int = 0


def batches_store(*, sender: Sender, batches: Sequence[Batch]) -> tuple[Delivery, list[Outcome]]:
    if len(batches) == 1:
        delivery, outcome = _store(sender, batches[0])
        return delivery, [outcome]

    labelled = {f"request {number}": batch for number, batch in enumerate(batches, start=1)}
    readings = [row | {"file": label} for label, batch in labelled.items() for row in batch.readings]
    delivery, whole = _store(sender, Batch(batches[0].format, readings=readings))
    by_stay = values_by_stay(delivery) if whole.duplicates else None
    outcomes = []
    for label, batch in labelled.items():
        set_aside = [row for row in whole.set_aside if row["file"] == label]
        accepted = len(batch) - len(set_aside)
        stored = accepted if by_stay is None else sum(by_stay.get(stay, 0) for stay in batch.stay_ids)
        outcomes.append(Outcome(stored, accepted - stored, set_aside))
    return delivery, outcomes


def _store(sender: Sender, batch: Batch) -> tuple[Delivery, Outcome]:
    known = _lock_stays(sender, batch)
    _locate_retractions(batch, known)
    guard(batch, sender, known)
    drop_superseded(batch, known)
    news = _news(sender, batch, known)
    source = Batch(batch.format, news, batch.readings, batch.diagnoses).source()
    delivery = delivery_import(dataset=sender.dataset, source=source, actor=sender.actor).delivery

    tallies, set_aside = delivery.report["tallies"], []
    if any(tally["set_aside"] for tally in tallies.values()):
        rows = delivery.set_aside_rows.order_by("line", "name").values("file", "line", "name", "reason")
        set_aside = [dict(row) for row in rows]
    refused = {(row["file"], row["line"]) for row in set_aside}
    accepted = batch.where(lambda row: (row.get("file") or "", row["line"]) not in refused)
    revisions_write(batch=accepted, delivery=delivery)
    if news:
        stated = delivery.statements.values_list("stay__uuid", flat=True)
        audit.record(actor=sender.actor, action="stay.changed", subjects=stated, detail={"by": batch.format})

    return delivery, Outcome(
        stored=sum(tally["stored"] for tally in tallies.values()),
        duplicates=sum(tally["duplicates"] for tally in tallies.values()) + len(batch.stays) - len(news),
        set_aside=set_aside,
        added=tallies["diagnoses"]["read"] - len(batch.diagnoses),
    )


def _lock_stays(sender: Sender, batch: Batch) -> dict[str, Stay]:
    """The locks that `delivery_import` takes, taken early so that the guards' findings hold."""
    dataset_lock(sender.dataset, for_statements=bool(batch.stays))
    named = {row["stay_id"] for row in standing(list(batch))}
    stays = Stay.objects.filter(dataset=sender.dataset, source_id__in=named)
    if batch.stays:
        patients = {row["patient_id"] for row in standing(batch.stays) if row.get("patient_id")}
        stays = with_relatives(sender.dataset, named, patients)
    locked = stays.locked().only("source_id", "unit_id", "dataset_id")
    return {stay.source_id: stay for stay in locked if stay.source_id in named}


def _news(sender: Sender, batch: Batch, known: Mapping[str, Stay]) -> list[Row]:
    """The statements that would change something, or that have a problem to report."""
    if not (known and batch.stays):
        return batch.stays
    stays = stays_frame(sender.dataset.stays.filter(source_id__in=known))
    facts = stays.rows_by_key("stay_id", named=True, unique=True, include_key=True)
    return [row for row in batch.stays if row.get("problem") or _is_news(row, facts.get(row["stay_id"]))]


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
