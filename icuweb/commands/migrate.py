"""Bring the database up to date and install the starter models.

Run it once after each upgrade, before `icuweb run`. `serve` and `demo` do this themselves.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> None:
    from icuweb.runtime import database, schema
    from icuweb.runtime.safety import refuse_unsafe_settings

    with database(migrate=False):
        from apps.registry.services import starters_install

        refuse_unsafe_settings()
        schema.refuse_newer(schema.applied_migrations())
        schema.bring_up_to_date()
        starters_install()
    print("The database is up to date.")
