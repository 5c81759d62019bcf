"""Load a backup into an empty database, and bring it up to date.

Stop the site first. If anything goes wrong, the database is left as it was.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a file made by `icuweb backup`")
    parser.add_argument(
        "--replace", action="store_true", help="discard all that the database holds, its audit trail included"
    )


def run(arguments: argparse.Namespace) -> None:
    from icuweb.runtime import database

    with database(migrate=False):
        from apps.accounts.audit import COMMAND_LINE
        from icuweb.backups.restoring import backup_restore

        manifest, erased = backup_restore(path=arguments.file, replace=arguments.replace, actor=COMMAND_LINE)
    print(f"Restored {manifest.rows:,} rows, as they were at {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
    if erased:
        print(f"Patients erased since then, and now erased again: {erased}.")
