"""Changes to users and units, each written with its audit row."""

import secrets
from collections.abc import Iterable

from axes.utils import reset as lift_lockout
from django.core.exceptions import ValidationError
from django.db import models, transaction

from apps.accounts import audit
from apps.accounts.models import Hospital, Role, Unit, User
from ml.errors import InputError

# Without the characters that are misread when copied from a screen.
PASSWORD_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def generate_password() -> str:
    return "-".join("".join(secrets.choice(PASSWORD_ALPHABET) for _ in range(5)) for _ in range(4))


@transaction.atomic
def unit_ensure(*, actor: audit.Actor, hospital: str, name: str) -> Unit:
    """The unit of this name, created with its hospital if it is new."""
    _validate(Hospital(name=hospital), validate_unique=False)
    _validate(Unit(name=name), exclude=["hospital"], validate_unique=False)
    owner, _ = Hospital.objects.get_or_create(name=hospital)
    unit, created = Unit.objects.get_or_create(hospital=owner, name=name)
    if created:
        audit.record(actor=actor, action="unit.created", subjects=[unit.uuid], detail={"name": name})
    return unit


@transaction.atomic
def user_create(
    *, actor: audit.Actor, username: str, role: Role, units: Iterable[Unit], password: str
) -> User:
    user = User(username=username, role=role)
    user.set_password(password)
    _validate(user)
    user.save()
    audit.record(actor=actor, action="user.created", subjects=[user.username], detail={"role": role})
    user_set_units(actor=actor, user=user, units=units)
    return user


@transaction.atomic
def user_set_units(*, actor: audit.Actor, user: User, units: Iterable[Unit]) -> None:
    wanted = set(units)
    if wanted != set(user.units.all()):
        user.units.set(wanted)
        detail = {"units": sorted(unit.name for unit in wanted)}
        audit.record(actor=actor, action="user.units_set", subjects=[user.username], detail=detail)


@transaction.atomic
def user_set_password(*, actor: audit.Actor, user: User, password: str) -> None:
    """Also ends the user's sessions and lifts a lockout."""
    user.set_password(password)
    user.save(update_fields=["password"])
    lift_lockout(username=user.username)
    audit.record(actor=actor, action="user.password_set", subjects=[user.username])


@transaction.atomic
def user_set_active(*, actor: audit.Actor, user: User, active: bool) -> None:
    user.is_active = active
    user.save(update_fields=["is_active"])
    audit.record(actor=actor, action="user.enabled" if active else "user.disabled", subjects=[user.username])


def _validate(record: models.Model, **options: object) -> None:
    try:
        record.full_clean(**options)  # type: ignore[arg-type]
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InputError(f"Check the {record._meta.verbose_name}'s {field}: {messages[0]}") from error
