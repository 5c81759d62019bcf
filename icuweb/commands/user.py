"""Add and manage the people who can sign in."""

import argparse
from typing import TYPE_CHECKING

from icuweb.commands._units import add_unit_arguments, units_named
from icuweb.runtime import database
from ml.errors import InputError

if TYPE_CHECKING:
    from apps.accounts.models import User

ROLES = ("physician", "administrator", "data_staff")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for name, action in ACTIONS.items():
        parsers[name] = subparsers.add_parser(name, help=action.__doc__, description=action.__doc__)
        parsers[name].set_defaults(action=action)
        if name != "list":
            parsers[name].add_argument("username")
    parsers["add"].add_argument("--name", default="", help="their full name")
    for name in ("add", "set-role"):
        parsers[name].add_argument("--role", required=True, choices=ROLES)
        parsers[name].add_argument(
            "--whole-site",
            action="store_true",
            help="for an administrator: manage every unit's users and tokens, and read the whole audit trail",
        )
    for name in ("add", "set-units"):
        add_unit_arguments(parsers[name])


def run(arguments: argparse.Namespace) -> None:
    with database():
        from django.db import transaction

        with transaction.atomic():
            output = arguments.action(arguments)
    print(output)


def add(arguments: argparse.Namespace) -> str:
    """add a user and print a generated password"""
    from apps.accounts import audit, services

    password = services.generate_password()
    user = services.user_create(
        actor=audit.COMMAND_LINE,
        username=arguments.username,
        full_name=arguments.name,
        role=arguments.role,
        manages_site=arguments.whole_site,
        units=units_named(arguments),
        password=password,
    )
    return f"{_describe(user)}\nPassword: {password}"


def reset_password(arguments: argparse.Namespace) -> str:
    """print a new password, end the user's sessions and lift a lockout"""
    from apps.accounts import audit, services

    password = services.generate_password()
    services.user_set_password(actor=audit.COMMAND_LINE, user=_user(arguments), password=password)
    return f"Password: {password}"


def set_units(arguments: argparse.Namespace) -> str:
    """replace the units that a user may see"""
    from apps.accounts import audit, services

    user = _user(arguments)
    services.user_set_access(
        actor=audit.COMMAND_LINE,
        user=user,
        role=user.role,
        units=units_named(arguments),
        manages_site=user.manages_site,
    )
    return _describe(user)


def set_role(arguments: argparse.Namespace) -> str:
    """change a user's role, and end their sessions"""
    from apps.accounts import audit, services

    user = _user(arguments)
    services.user_set_access(
        actor=audit.COMMAND_LINE,
        user=user,
        role=arguments.role,
        units=user.units.all(),
        manages_site=arguments.whole_site,
    )
    return _describe(user)


def unlock(arguments: argparse.Namespace) -> str:
    """lift a lockout"""
    from apps.accounts import audit, services

    user = _user(arguments)
    services.user_unlock(actor=audit.COMMAND_LINE, user=user)
    return _describe(user)


def recover(arguments: argparse.Namespace) -> str:
    """let a shut-out user back in: enable them, forget their second factor and print a new password"""
    from apps.accounts import audit, services

    services.user_reset_second_factor(actor=audit.COMMAND_LINE, user=_user(arguments))
    return f"{enable(arguments)}\n{reset_password(arguments)}"


def disable(arguments: argparse.Namespace) -> str:
    """stop a user from signing in, and end their sessions"""
    return _set_active(arguments, active=False)


def enable(arguments: argparse.Namespace) -> str:
    """let a disabled user sign in again"""
    return _set_active(arguments, active=True)


def list_users(arguments: argparse.Namespace) -> str:
    """list users with their roles and units"""
    from apps.accounts.models import User

    users = User.objects.order_by("username").prefetch_related("units")
    return "\n".join(map(_describe, users)) or "There are no users."


ACTIONS = {
    "add": add,
    "list": list_users,
    "reset-password": reset_password,
    "unlock": unlock,
    "recover": recover,
    "set-role": set_role,
    "set-units": set_units,
    "disable": disable,
    "enable": enable,
}


def _set_active(arguments: argparse.Namespace, *, active: bool) -> str:
    from apps.accounts import audit, services

    user = _user(arguments)
    services.user_set_active(actor=audit.COMMAND_LINE, user=user, active=active)
    return _describe(user)


def _user(arguments: argparse.Namespace) -> "User":
    from apps.accounts.models import User

    if user := User.objects.filter(username=arguments.username).first():
        return user
    raise InputError(f"There is no user {arguments.username!r}; see `icuweb user list`.")


def _describe(user: "User") -> str:
    units = ", ".join(unit.name for unit in user.units.all()) or "no units"
    role = (
        "site administrator" if user.manages_site else user.role or f"waiting with code {user.request_code}"
    )
    return f"{user.username}: {role}, {units}" + ("" if user.is_active else " (disabled)")
