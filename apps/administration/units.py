"""Adding, renaming and removing units and hospitals."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError

from apps.accounts import audit, services
from apps.accounts.models import Hospital, Unit, User
from apps.accounts.models.named import Named
from apps.patients.sql import lock_until_commit
from apps.quality.models import Analysis
from ml.errors import InputError

_LOCK = "names of units"


@transaction.atomic
def unit_add(*, actor: User, hospital: str, name: str) -> Unit:
    """The unit is new, so making it its maker's shows them nothing that they could not see."""
    lock_until_commit(_LOCK)
    owner = next((one for one in Hospital.objects.all() if one.answers_to(hospital)), None)
    if not actor.manages_site and not (owner and actor.units.filter(hospital=owner).exists()):
        raise InputError("You can add units only to your own hospitals; ask a site administrator.")
    _check_free(name, owner.units.all() if owner else [])
    unit = services.unit_ensure(actor=actor, hospital=owner.name if owner else hospital, name=name)
    units = [*actor.units.all(), unit]
    services.user_set_access(
        actor=actor, user=actor, role=actor.role, units=units, manages_site=actor.manages_site
    )
    return unit


@transaction.atomic
def unit_rename(*, actor: User, unit: Unit, name: str) -> None:
    lock_until_commit(_LOCK)
    if detail := _rename(unit, name, unit.hospital.units.exclude(pk=unit.pk)):
        audit.record(actor=actor, action="unit.renamed", subjects=[unit.uuid], detail=detail)


@transaction.atomic
def hospital_rename(*, actor: User, hospital: Hospital, name: str) -> None:
    if not actor.manages_site:
        raise PermissionDenied
    lock_until_commit(_LOCK)
    if detail := _rename(hospital, name, Hospital.objects.exclude(pk=hospital.pk)):
        audit.record(actor=actor, action="hospital.renamed", detail=detail, units=hospital.units.all())


@transaction.atomic
def unit_delete(*, actor: User, unit: Unit) -> None:
    """For a unit made by mistake. One that has had a patient stays, with its history."""
    if unit.users.exclude(pk=actor.pk).exists() or any(
        token.state == "active" for token in unit.tokens.all()
    ):
        raise InputError("Take this unit from its other users and revoke its tokens first.")
    uuid, hospital = unit.uuid, unit.hospital
    try:
        unit.delete()
    except ProtectedError:
        raise InputError(
            "This unit has stays, decisions or a model on record, so it cannot be deleted."
        ) from None
    audit.record(actor=actor, action="unit.deleted", subjects=[uuid], detail={"name": unit.name})
    if not hospital.units.exists():
        hospital.delete()


def _rename(record: Unit | Hospital, name: str, others: Iterable[Named]) -> dict[str, str] | None:
    record.refresh_from_db(fields=["name", "former_names"])
    if name == (before := record.name):
        return None
    _check_free(name, others)
    record.name, record.former_names = name, [one for one in record.names if one != name]
    record.save(update_fields=["name", "former_names"])
    # Stored figures carry the names. Without its stamp, an analysis is made again when next opened.
    Analysis.objects.update(stamp="")
    return {"name": name, "name before": before}


def _check_free(name: str, others: Iterable[Named]) -> None:
    if any(other.answers_to(name) for other in others):
        raise InputError(
            f"“{name}” is or was the name of another, and files may still use it; choose a new one."
        )
