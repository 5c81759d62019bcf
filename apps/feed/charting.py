"""What a physician can record by hand. It takes the same road as the feed."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Unit, User
from apps.feed.batches import Batch, Row, Sender
from apps.feed.deliveries import batch_deliver_whole
from apps.intake.services import delivery_withdraw
from apps.patients.measurements import measurements_of
from apps.patients.models import Dataset, Delivery, Stay
from ml.clinical.catalogue import VARIABLES

FORMAT = "Form"
HISTORY = [name for name, entry in VARIABLES.items() if entry.group == "history"]
# These can also begin during a stay, and must then not be dated back to its start.
ACUTE = ("sepsis", "acute_renal_failure", "hypercapnic_target")


def _sender(user: User) -> Sender:
    units = list(user.units.select_related("hospital"))
    # A patient can be handed over to any unit of the physician's hospitals.
    nearby = Unit.objects.filter(hospital__in=[unit.hospital_id for unit in units]).select_related("hospital")
    return Sender(user, Dataset.objects.ward(), units, destinations=list(nearby))


def stay_state(*, user: User, stay_id: str, facts: Row) -> None:
    """`facts` are columns of a stay, except that `unit` is a `Unit`."""
    unit = facts.get("unit")
    place = {"unit": unit.name, "hospital": unit.hospital.name} if unit else {}
    row = {"line": 1, "stay_id": stay_id, **facts, **place}
    batch_deliver_whole(sender=_sender(user), batch=Batch(FORMAT, stays=[row]))


def discharge_by_form(stay: Stay) -> Delivery | None:
    """The delivery that discharged a stay, if a form made it and no outcome has been added since."""
    if stay.admission.discharged_at:
        return None
    statements = stay.statements.filter(facts__has_key="discharged_at").select_related("delivery")
    deliveries = [statement.delivery for statement in statements]
    return deliveries[0] if len(deliveries) == 1 and deliveries[0].format == FORMAT else None


def discharge_undo(*, user: User, stay: Stay) -> None:
    if delivery := discharge_by_form(stay):
        delivery_withdraw(delivery=delivery, actor=user)


@transaction.atomic
def values_record(*, user: User, stay: Stay, rows: list[Row]) -> None:
    """Each row replaces or retracts what is at its variable and time, even if the feed resends that."""
    shared = {"stay_id": stay.source_id, "revised_at": timezone.now()}
    readings = [shared | row | {"line": line} for line, row in enumerate(rows, start=1)]
    batch_deliver_whole(sender=_sender(user), batch=Batch(FORMAT, readings=readings))
    audit.record(actor=user, action="stay.values_entered", subjects=[stay.uuid])


def values_of(stay: Stay, variables: list[str] | None = None) -> pl.DataFrame:
    return measurements_of({stay.pk: stay.source_id}, variables).sort("time", "value")


def history_of(stay: Stay) -> dict[str, list[tuple[datetime, float]]]:
    """The values behind each answer on the history form, oldest first."""
    history: dict[str, list[tuple[datetime, float]]] = {name: [] for name in HISTORY}
    for name, time, value in values_of(stay, HISTORY).select("variable", "time", "value").iter_rows():
        if name not in ACUTE or time <= stay.admitted_at:
            history[name].append((time, value))
    return history


def history_record(*, user: User, stay: Stay, answers: Mapping[str, float | None]) -> None:
    """History was true before admission, so it is dated at admission and counts for the first day's risks."""
    rows: list[Row] = []
    before = history_of(stay)
    for name, answer in answers.items():
        times = {time for time, _ in before[name]}
        if answer is not None:
            rows.append({"variable": name, "time": stay.admitted_at, "value": answer})
            times.discard(stay.admitted_at)
        rows += ({"variable": name, "time": time, "retracted": True} for time in times)
    if rows:
        values_record(user=user, stay=stay, rows=rows)
