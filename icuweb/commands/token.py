"""Make, list and revoke the feed's API tokens."""

import argparse
import sys
from typing import TYPE_CHECKING

from icuweb.commands._units import units_named
from icuweb.runtime import database
from ml.errors import InputError

if TYPE_CHECKING:
    from apps.feed.models import Token


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    parsers = {}
    for name, action in {"add": add, "list": list_tokens, "revoke": revoke}.items():
        parsers[name] = subparsers.add_parser(name, help=action.__doc__, description=action.__doc__)
        parsers[name].set_defaults(action=action)
    new = parsers["add"]
    new.add_argument("name", help="the system that will use it")
    new.add_argument("--unit", action="append", required=True, help="repeat for several units")
    new.add_argument(
        "--hospital", help="the units' hospital; with it, units that do not exist yet are created"
    )
    new.add_argument(
        "--scope",
        action="append",
        choices=("write", "read", "aggregates"),
        help="repeat for several (default: write)",
    )
    new.add_argument("--days", type=int, help="until it expires (default: a year)")
    parsers["revoke"].add_argument("id", help="as `icuweb token list` shows it")


def run(arguments: argparse.Namespace) -> None:
    with database():
        from django.db import transaction

        with transaction.atomic():
            output = arguments.action(arguments)
    print(output)


def add(arguments: argparse.Namespace) -> str:
    """make a token and print it, this once"""
    from apps.accounts import audit
    from apps.feed.tokens import DEFAULT_DAYS, token_create

    token, secret = token_create(
        actor=audit.COMMAND_LINE,
        name=arguments.name,
        scopes=arguments.scope or ["write"],
        units=units_named(arguments),
        days=DEFAULT_DAYS if arguments.days is None else arguments.days,
    )
    print(_describe(token), file=sys.stderr)
    return secret


def list_tokens(arguments: argparse.Namespace) -> str:
    """list tokens with their scopes, units and state"""
    from apps.feed.models import Token

    tokens = Token.objects.select_related("dataset").prefetch_related("units")
    return "\n".join(map(_describe, tokens)) or "There are no tokens."


def revoke(arguments: argparse.Namespace) -> str:
    """stop a token from working"""
    from apps.accounts import audit
    from apps.feed.models import Token
    from apps.feed.tokens import token_revoke

    for token in Token.objects.all():
        if token.short_id == arguments.id:
            token_revoke(actor=audit.COMMAND_LINE, token=token)
            token.refresh_from_db()
            return _describe(token)
    raise InputError(f"There is no token {arguments.id!r}; see `icuweb token list`.")


def _describe(token: "Token") -> str:
    units = ", ".join(unit.name for unit in token.units.all())
    state = f"active until {token.expires_at:%Y-%m-%d}" if token.state == "active" else token.state
    scopes = " and ".join(token.scopes)
    return f"{token.short_id}  {token.name}: {scopes}; {units} ({token.dataset} ward); {state}"
