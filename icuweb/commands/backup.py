"""Write the whole database to a file, while the site runs.

The file holds every patient's data, unencrypted. It does not hold the secret key or unfinished uploads.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a new file, such as icuweb-2027-01-31.zip")


def run(arguments: argparse.Namespace) -> None:
    from icuweb.runtime import database

    # A backup is what one makes before an upgrade, so it migrates nothing.
    with database(migrate=False):
        from apps.accounts.audit import COMMAND_LINE
        from icuweb.backups.making import backup_make

        manifest = backup_make(path=arguments.file, actor=COMMAND_LINE)
    print(
        f"Wrote {manifest.rows:,} rows to {arguments.file} ({arguments.file.stat().st_size / 1e6:,.1f} MB)."
    )
