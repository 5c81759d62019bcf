"""Naming units on the command line."""

import argparse
from typing import TYPE_CHECKING

from ml.errors import InputError

if TYPE_CHECKING:
    from apps.accounts.models import Unit


def add_unit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unit", action="append", default=[], help="repeat for several units")
    parser.add_argument(
        "--hospital", help="the units' hospital; with it, units that do not exist yet are created"
    )


def units_named(arguments: argparse.Namespace) -> list["Unit"]:
    from apps.accounts import audit, services
    from apps.accounts.models import Unit

    if arguments.hospital:
        return [
            services.unit_ensure(actor=audit.COMMAND_LINE, hospital=arguments.hospital, name=name)
            for name in arguments.unit
        ]
    units = []
    for name in arguments.unit:
        match list(Unit.objects.filter(name=name)):
            case [unit]:
                units.append(unit)
            case []:
                raise InputError(
                    f"There is no unit {name!r}; check its name, or add --hospital to create it."
                )
            case _:
                raise InputError(f"Several hospitals have a unit {name!r}; say which with --hospital.")
    return units
