"""What deliveries keep of a patient beside the stays. The deliveries remain, as others may be in them."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from django.db.models import F, Q, TextField, Value
from django.db.models.functions import Cast, Concat, Trim

from apps.feed.models import Receipt, Revision
from apps.patients.measurements import measurement_history
from apps.patients.models import Delivery, Diagnosis, SetAsideRow, StayStatement
from apps.privacy.erasing.mentions import ERASED, Mentions
from apps.privacy.subjects import Subject
from ml.units.disclosure import SMALLEST

_CELLS = ("name", "value", "reason")
_STAY_TABLES: tuple[Any, ...] = (StayStatement, Diagnosis, Revision)


class Suspects(NamedTuple):
    """The primary keys of set-aside rows and of deliveries that may concern the subject."""

    rows: set[int]
    deliveries: set[int]


def suspects(subject: Subject, mentions: Mentions, *, after: int = 0) -> Suspects:
    """Among the deliveries after this one. It reads every one of them, so it can be slow."""
    deliveries = subject.dataset.deliveries.filter(pk__gt=after)
    columns = (part for name in ("stay_id", "file", *_CELLS) for part in (F(name), Value(" ")))
    rows = SetAsideRow.objects.filter(delivery__dataset=subject.dataset, delivery__gt=after).alias(
        text=Concat(*columns, output_field=TextField()), stay=Trim("stay_id")
    )
    in_own_file = Q(*(Q(file__contains=f"{stay_id}.") for stay_id in subject.stay_ids), _connector=Q.OR)
    rows = rows.filter(Q(stay__in=subject.stay_ids) | Q(text__iregex=mentions.rough) | in_own_file)
    reports = deliveries.alias(text=Cast("report", TextField()))
    reports = reports.filter(Q(from_files=True) | Q(text__iregex=mentions.rough))
    return Suspects(set(rows.values_list("pk", flat=True)), set(reports.values_list("pk", flat=True)))


def deliveries_clear(*, subject: Subject, mentions: Mentions, among: Suspects) -> None:
    """Call while the subject's stays still exist."""
    removed = _set_aside_clear(subject, mentions, among.rows)
    theirs = {*removed, *measurement_history({stay.pk: stay.source_id for stay in subject.stays})["delivery"]}
    for table in _STAY_TABLES:
        theirs.update(table.objects.filter(stay__in=subject.stays).values_list("delivery", flat=True))

    concerned = Q(pk__in={*among.deliveries, *removed}) | Q(pk__in=theirs, from_files=True)
    for delivery in Delivery.objects.filter(concerned).iterator():
        report = _cleared(delivery.report, mentions, removed[delivery.pk], is_theirs=delivery.pk in theirs)
        if report != delivery.report:
            Delivery.objects.filter(pk=delivery.pk).update(report=report)

    # Digests of whole requests. Without its receipt, a neighbour's late retry only repeats its values.
    Receipt.objects.filter(delivery__in=theirs).delete()


def _set_aside_clear(subject: Subject, mentions: Mentions, keys: set[int]) -> dict[int, Counter[Any]]:
    """Returns how many rows each delivery lost, by name and reason."""
    rows = list(SetAsideRow.objects.filter(pk__in=keys))
    stays = subject.dataset.stays.filter(source_id__in={row.stay_id.strip() for row in rows})
    others = set(stays.values_list("source_id", flat=True)) - subject.stay_ids
    removed: dict[int, Counter[Any]] = defaultdict(Counter)
    gone, kept = [], []
    for row in rows:
        stay_id, cells = row.stay_id.strip(), [getattr(row, name) for name in _CELLS]
        in_their_file = mentions.name_file(row.file)
        is_mentioned = in_their_file or any(map(mentions.occur_in, [stay_id, *cells]))
        if stay_id in subject.stay_ids or (is_mentioned and stay_id not in others):
            removed[row.delivery_id][row.name, row.reason] += 1
            gone.append(row.pk)
        elif is_mentioned:
            row.name, row.value, row.reason = mentions.blanked(cells)
            row.file = ERASED if in_their_file else row.file
            kept.append(row)
    SetAsideRow.objects.filter(pk__in=gone).delete()
    SetAsideRow.objects.bulk_update(kept, ["file", *_CELLS], batch_size=1000)
    return removed


def _cleared(
    report: dict[str, Any], mentions: Mentions, removed: Counter[Any], *, is_theirs: bool
) -> dict[str, Any]:
    """The tallies stay as they were: they say how many rows came, not whose."""
    reasons = [
        item | {"rows": rows}
        for item in report.get("reasons", ())
        if (rows := item["rows"] - removed[item["name"], item["reason"]]) > 0
    ]
    cleared = report | {"reasons": reasons}
    for name in ("files", "unused_files"):
        if name in report:
            cleared[name] = [ERASED if mentions.name_file(file) else file for file in report[name]]
    is_theirs |= cleared.get("files") != report.get("files")
    if is_theirs and report.get("stays", SMALLEST) < SMALLEST:
        # The range and the outcomes of so few stays describe the patient.
        unknown = {"hospital_deaths": 0, "hospital_outcome_unknown": report["stays"]}
        cleared |= {"variables": [], "outcomes": [], "unmapped": [], "assumed_units": [], **unknown}
    return mentions.blanked(cleared)
