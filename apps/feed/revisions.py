"""Messages overtake one another. Of two dated changes the later wins, whichever arrives last."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from django.db.models import Max

from apps.feed.batches import Batch, Row, standing
from apps.feed.models import Revision
from apps.patients.models import Delivery, Stay

SUPERSEDED = "Already replaced by a later revision"

_PLACE = "place"

Subject = tuple[str, str]


def _subjects(reading: Row) -> list[Subject]:
    """What can supersede a reading. The first is what the reading itself revises."""
    names = [f"id {reading['measurement_id']}"] if reading.get("measurement_id") else []
    if time := reading.get("time"):
        names.append(f"{reading['variable']} {time.timestamp():.6f}")
    return [(reading["stay_id"], name) for name in names]


def _stated(batch: Batch) -> Iterator[tuple[Subject, datetime]]:
    for row in standing(batch.stays):
        if row.get("placed_at"):
            yield (row["stay_id"], _PLACE), row["placed_at"]
    for row in standing(batch.readings):
        if row.get("revised_at"):
            yield from ((subject, row["revised_at"]) for subject in _subjects(row)[:1])


def drop_superseded(batch: Batch, known: Mapping[str, Stay]) -> None:
    """Set aside readings that have since been revised, and blank the bed of a stay that has since moved."""
    readings = [(row, _subjects(row)) for row in standing(batch.readings)]
    names = {name for _, subjects in readings for _, name in subjects} | {_PLACE}
    stay_ids = {stay.pk: stay_id for stay_id, stay in known.items()}
    stored = Revision.objects.filter(stay__in=stay_ids, subject__in=names, delivery__withdrawn_at=None)
    latest = {
        (stay_ids[stay], name): revised_at
        for stay, name, revised_at in stored.values_list("stay", "subject").annotate(Max("revised_at"))
    }
    for subject, revised_at in _stated(batch):
        latest[subject] = max(revised_at, latest.get(subject, revised_at))

    def is_superseded(subject: Subject, dated: datetime | None) -> bool:
        return subject in latest and (dated is None or dated < latest[subject])

    for row, subjects in readings:
        if any(is_superseded(subject, row.get("revised_at")) for subject in subjects):
            row["problem"] = SUPERSEDED
    for row in standing(batch.stays):
        if is_superseded((row["stay_id"], _PLACE), row.get("placed_at")):
            row |= dict.fromkeys(("hospital", "unit", "bed", "placed_at"))


def revisions_write(*, batch: Batch, delivery: Delivery) -> None:
    if stated := dict(sorted(_stated(batch))):
        stays = delivery.dataset.stays.filter(source_id__in={stay_id for stay_id, _ in stated})
        keys = dict(stays.values_list("source_id", "pk"))
        Revision.objects.bulk_create(
            Revision(stay_id=keys[stay_id], subject=name, delivery=delivery, revised_at=revised_at)
            for (stay_id, name), revised_at in stated.items()
        )


def placed_at(stay: Stay) -> datetime:
    """Since when a stay has been in its bed."""
    moves = stay.revisions.filter(subject=_PLACE, delivery__withdrawn_at=None)
    return moves.aggregate(latest=Max("revised_at"))["latest"] or stay.admitted_at
