"""The checks that only live data needs. Each gives a row its `problem`, which sets it aside."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from apps.accounts.models import Unit
from apps.feed.batches import Batch, Row, Sender, standing
from apps.patients.models import Stay
from ml.clinical.catalogue import variable
from ml.clinical.units import unit_key

# Monitors' clocks drift.
CLOCK_TOLERANCE = timedelta(minutes=5)
# One reason for both, so that a sender cannot find out who is in another unit.
NO_SUCH_STAY = "No such stay in your units"


def guard(batch: Batch, sender: Sender, known: Mapping[str, Stay]) -> None:
    latest = timezone.now() + CLOCK_TOLERANCE
    for row in standing(list(batch)):
        if any(isinstance(value, datetime) and value > latest for value in row.values()):
            row["problem"] = "Dated in the future; check the time and its UTC offset"

    unit_keys = {unit.pk for unit in sender.units}
    in_reach = {stay_id for stay_id, stay in known.items() if stay.unit_id in unit_keys}
    for row in standing(batch.stays):
        is_admission = row["stay_id"] not in known and row.get("admitted_at")
        if not is_admission and row["stay_id"] not in in_reach:
            row["problem"] = NO_SUCH_STAY
        elif is_admission or row.get("unit"):
            row |= _unit_named(row, sender.units if is_admission else sender.destinations)
        else:
            row["hospital"] = None
    in_reach.update(row["stay_id"] for row in standing(batch.stays))

    for row in standing(batch.readings + batch.diagnoses):
        if row["stay_id"] not in in_reach:
            row["problem"] = NO_SUCH_STAY
    for row in standing(batch.readings):
        # A file with such a value is refused whole; a feed must not lose the values around it.
        entry = variable(row["variable"])
        is_bare = not unit_key(row.get("unit") or "") and row.get("value") != 0 and not row.get("retracted")
        if entry.needs_unit and is_bare:
            row["problem"] = f"No unit; {entry.label} could be in {' or '.join(entry.accepted_units)}"


def _unit_named(row: Row, units: Sequence[Unit]) -> Row:
    """Units are never made by a feed: a misspelt one would hide the patient from every board."""
    name, hospital = row.get("unit"), row.get("hospital")
    matches = [unit for unit in units if not name or unit.answers_to(name)]
    if len(matches) > 1 and hospital:
        matches = [unit for unit in matches if unit.hospital.answers_to(hospital)]
    if len(matches) == 1:
        return {"unit": matches[0].name, "hospital": matches[0].hospital.name}
    choices = ", ".join(f"{unit.name} ({unit.hospital.name})" for unit in units)
    return {"problem": f"The unit must be one of: {choices}"}
