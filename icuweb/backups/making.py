"""Writing a backup of one instant, while the site goes on."""

from io import BufferedWriter
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

from django.db import connection, transaction
from django.utils import timezone

from apps.accounts import audit
from icuweb.backups import archive, tables
from icuweb.runtime import schema
from ml.errors import InputError


def backup_make(*, path: Path, actor: audit.Actor) -> archive.Manifest:
    with schema.held_still(shared=True):
        if not (migrations := schema.applied_migrations()):
            raise InputError("This database holds no icuweb site; check ICUWEB_HOME or DATABASE_URL.")
        with archive.creating(path) as file, transaction.atomic(), connection.wrap_database_errors:
            connection.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            manifest = archive.Manifest(
                icuweb_backup_format=archive.FORMAT,
                made_at=timezone.now(),
                migrations=migrations,
                tables={
                    name: _write(file, name, columns) for name, columns in tables.columns_by_table().items()
                },
                sequences=_sequences(),
            )
            file.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
        if schema.is_up_to_date():  # Before an upgrade, the audit trail's table may not fit this code.
            audit.record(actor=actor, action="backup.made")
    return manifest


def _write(file: ZipFile, table: str, columns: list[str]) -> archive.Table:
    member = file.open(archive.member_name(table), "w", force_zip64=True)
    with (
        BufferedWriter(cast(Any, member), archive.CHUNK_BYTES) as output,
        connection.connection.cursor() as cursor,
    ):
        with cursor.copy(tables.copy_statement(table, columns, "TO STDOUT")) as rows:
            for row in rows:
                output.write(row)
        return archive.Table(columns=columns, rows=cursor.rowcount)


def _sequences() -> dict[str, int]:
    """Read last, so that none is behind its table."""
    found = connection.connection.execute(
        """
        SELECT sequencename, last_value FROM pg_sequences
        WHERE schemaname = current_schema() AND last_value IS NOT NULL
            AND sequencename != 'django_migrations_id_seq'
        """
    )
    return dict(found.fetchall())
