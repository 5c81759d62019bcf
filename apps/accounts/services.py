"""Changes to users and units, each written with its audit row."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from axes.utils import reset as lift_lockout
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone
from django_otp.plugins.otp_totp.models import TOTPDevice

from apps.accounts import audit
from apps.accounts.models import Hospital, Role, Unit, User
from ml.errors import InputError

# Without the characters that are misread when copied from a screen.
PASSWORD_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
FIRST_PASSWORD_LASTS = timedelta(days=7)


def generate_password(groups: int = 4) -> str:
    return "-".join("".join(secrets.choice(PASSWORD_ALPHABET) for _ in range(5)) for _ in range(groups))


@transaction.atomic
def unit_ensure(*, actor: audit.Actor, hospital: str, name: str) -> Unit:
    """The unit that has or had this name, created with its hospital if it is new."""
    _validate(Hospital(name=hospital), validate_unique=False)
    _validate(Unit(name=name), exclude=["hospital"], validate_unique=False)
    owner = Hospital.objects.called(hospital).first() or Hospital.objects.get_or_create(name=hospital)[0]
    if known := Unit.objects.called(name).filter(hospital=owner).first():
        return known
    unit, created = Unit.objects.get_or_create(hospital=owner, name=name)
    if created:
        audit.record(actor=actor, action="unit.created", subjects=[unit.uuid], detail={"name": name})
    return unit


def username_is_taken(username: str) -> bool:
    return username.lower() in audit.RESERVED_NAMES or User.objects.filter(username__iexact=username).exists()


@transaction.atomic
def user_create(
    *,
    actor: audit.Actor,
    username: str,
    role: Role,
    units: Iterable[Unit],
    password: str,
    full_name: str = "",
    manages_site: bool = False,
    temporary: bool = False,
) -> User:
    _check_role(role, manages_site)
    if username_is_taken(User.normalize_username(username)):
        raise InputError("That username already exists or is reserved; choose another.")
    user = User(username=username, full_name=full_name, role=role, manages_site=manages_site)
    _give_password(user, password, temporary)
    _validate(user, exclude=["uuid"])
    user.save()
    user.units.set(units)
    _record(actor, "user.created", user, _access(user))
    return user


@transaction.atomic
def user_set_access(
    *, actor: audit.Actor, user: User, role: str, units: Iterable[Unit], manages_site: bool
) -> None:
    """A change of role ends the user's sessions. A change of units holds from their next request."""
    _check_role(role, manages_site)
    before, units_before, units = _access(user), set(user.units.all()), set(units)
    if (role, manages_site) != (user.role, user.manages_site):
        user.role, user.manages_site = role, manages_site
        user.save(update_fields=["role", "manages_site"])
        sessions_end(user)
    elif units == units_before:
        return
    user.units.set(units)
    after = _access(user)
    detail = after | {f"{name} before": was for name, was in before.items() if was != after[name]}
    audit.record(
        actor=actor,
        action="user.access_set",
        subjects=[user.username],
        detail=detail,
        units=units | units_before,
    )


@transaction.atomic
def user_set_name(*, actor: audit.Actor, user: User, full_name: str) -> None:
    if full_name != user.full_name:
        user.full_name = full_name
        user.save(update_fields=["full_name"])
        _record(actor, "user.renamed", user)


@transaction.atomic
def user_set_password(*, actor: audit.Actor, user: User, password: str, temporary: bool = False) -> None:
    """Also ends the user's sessions and lifts a lockout."""
    if not user.is_local:
        raise InputError("This user signs in through single sign-on; reset their password there.")
    _give_password(user, password, temporary)
    user.save(update_fields=["password", "password_expires_at"])
    lift_lockout(username=user.username)
    _record(actor, "user.password_reset" if temporary else "user.password_set", user)


@transaction.atomic
def user_set_active(*, actor: audit.Actor, user: User, active: bool) -> None:
    if active != user.is_active:
        user.is_active = active
        user.save(update_fields=["is_active"])
        # Or enabling the user again would bring old sessions back to life.
        sessions_end(user)
        _record(actor, "user.enabled" if active else "user.disabled", user)


@transaction.atomic
def user_unlock(*, actor: audit.Actor, user: User) -> None:
    lift_lockout(username=user.username)
    for device in TOTPDevice.objects.select_for_update().filter(user=user):
        device.throttle_reset()
    _record(actor, "user.unlocked", user)


@transaction.atomic
def user_reset_second_factor(*, actor: audit.Actor, user: User) -> None:
    """Forgets the authenticator and the recovery codes, and ends the user's sessions."""
    sessions_end(user)
    TOTPDevice.objects.filter(user=user).delete()
    user.recovery_codes.all().delete()
    _record(actor, "user.second_factor_reset", user)


def sessions_end(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=models.F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])


def _give_password(user: User, password: str, temporary: bool) -> None:
    user.set_password(password)
    user.password_expires_at = timezone.now() + FIRST_PASSWORD_LASTS if temporary else None


def _check_role(role: str, manages_site: bool) -> None:
    if role not in Role.values:
        raise InputError("Give the user a role first.")
    if manages_site and role != Role.ADMINISTRATOR:
        raise InputError("Only an administrator can manage the whole site.")


def _access(user: User) -> dict[str, Any]:
    role = "site administrator" if user.manages_site else user.role or "none"
    return {"role": role, "units": list(user.units.values_list("name", flat=True)) or "none"}


def _record(actor: audit.Actor, action: str, user: User, detail: dict[str, Any] | None = None) -> None:
    audit.record(actor=actor, action=action, subjects=[user.username], detail=detail)


def _validate(record: models.Model, **options: object) -> None:
    try:
        record.full_clean(**options)  # type: ignore[arg-type]
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InputError(f"Check the {record._meta.verbose_name}'s {field}: {messages[0]}") from error
