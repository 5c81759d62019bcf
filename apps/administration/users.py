"""What an administrator may do to whose account.

Whoever can reset an account can become it. So an administrator controls only accounts that reach no further
than their own, and never their own.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts import services
from apps.accounts.models import Role, Unit, User
from ml.errors import InputError


def users_seen_by(administrator: User) -> QuerySet[User]:
    """Those who share a unit, and newcomers from single sign-on, who have none yet."""
    if administrator.manages_site:
        return User.objects.all()
    shared = User.units.through.objects.filter(user=OuterRef("pk"), unit__in=administrator.units.all())
    return User.objects.filter(Q(role="") | Exists(shared) | Q(pk=administrator.pk))


def roles_granted_by(administrator: User) -> list[Role]:
    """Data staff work on datasets, which span units."""
    return [role for role in Role if administrator.manages_site or role != Role.DATA_STAFF]


def may_set_units(administrator: User, user: User) -> bool:
    is_lesser = not user.manages_site and user.role in ("", *roles_granted_by(administrator))
    return user != administrator and (administrator.manages_site or is_lesser)


def controls(administrator: User, user: User) -> bool:
    return may_set_units(administrator, user) and not _units_beyond(administrator, user)


@contextmanager
def controlled(administrator: User, user: User) -> Iterator[User]:
    """The user afresh, held so that nobody widens their access between the check and the change."""
    with transaction.atomic():
        user = _held(user)
        if not controls(administrator, user):
            raise PermissionDenied
        yield user


def user_add(
    *,
    actor: User,
    username: str,
    full_name: str,
    role: str,
    units: Collection[Unit],
    manages_site: bool = False,
) -> tuple[User, str]:
    """The user, and a password that is good only for choosing their own."""
    _check_grant(actor, role, units, manages_site)
    password = services.generate_password()
    user = services.user_create(
        actor=actor,
        username=username,
        full_name=full_name,
        role=Role(role),
        units=units,
        manages_site=manages_site,
        password=password,
        temporary=True,
    )
    return user, password


def user_edit(
    *, actor: User, user: User, full_name: str, role: str, units: Collection[Unit], manages_site: bool = False
) -> None:
    _check_grant(actor, role, units, manages_site)
    with controlled(actor, user) as user:
        services.user_set_name(actor=actor, user=user, full_name=full_name)
        services.user_set_access(actor=actor, user=user, role=role, units=units, manages_site=manages_site)


@transaction.atomic
def user_share(*, actor: User, user: User, units: Collection[Unit]) -> None:
    """Sets which of the administrator's units a user has. Their other units and their role stay."""
    user = _held(user)
    if not (user.role and may_set_units(actor, user) and set(units) <= set(actor.units_in_charge())):
        raise PermissionDenied
    kept = _units_beyond(actor, user)
    services.user_set_access(
        actor=actor, user=user, role=user.role, units=[*kept, *units], manages_site=user.manages_site
    )


def physician_borrow(*, actor: User, username: str, units: Collection[Unit]) -> User:
    """For a physician of another unit, whom this administrator cannot list."""
    user = User.objects.filter(username=username, role=Role.PHYSICIAN, is_active=True).first()
    if not user:
        raise InputError("No active physician has that username; ask them for it, or add a new user.")
    user_share(actor=actor, user=user, units={*units, *user.units.filter(pk__in=actor.units_in_charge())})
    return user


def _check_grant(actor: User, role: str, units: Collection[Unit], manages_site: bool) -> None:
    is_within = role in roles_granted_by(actor) and set(units) <= set(actor.units_in_charge())
    if not is_within or (manages_site and not actor.manages_site):
        raise PermissionDenied
    if not units and not actor.manages_site:
        raise InputError("Choose at least one unit; to take all access away, deactivate the account.")


def _units_beyond(administrator: User, user: User) -> list[Unit]:
    return list(user.units.exclude(pk__in=administrator.units_in_charge()))


def _held(user: User) -> User:
    return User.objects.select_for_update().get(pk=user.pk)
