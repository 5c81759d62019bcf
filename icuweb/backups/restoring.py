"""Opening a backup, in one transaction: if anything fails, the database is as it was."""

from pathlib import Path
from zipfile import ZipFile

from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from apps.accounts import audit
from apps.intake.models import Upload
from apps.intake.uploads.folder import UploadFolder
from apps.privacy.erasing.services import erasures_repeat
from icuweb.backups import archive, tables
from icuweb.runtime import schema
from ml.errors import InputError


def backup_restore(*, path: Path, replace: bool, actor: audit.Actor) -> tuple[archive.Manifest, int]:
    """Returns what was restored, and how many patients had to be erased again."""
    with archive.opening(path) as (file, manifest), schema.held_still():
        schema.refuse_newer(manifest.migrations, str(path))
        if not replace and any(map(tables.has_rows, tables.columns_by_table())):
            raise InputError("The database is not empty; add --replace to discard all that it holds.")
        _refuse_if_in_use()
        try:
            with transaction.atomic(), connection.wrap_database_errors:
                _rebuild(file, manifest)
                audit.record(actor=actor, action="backup.restored", detail={"made_at": manifest.made_at})
                _forget_uploads_without_files()
                return manifest, erasures_repeat(actor=actor)
        except DatabaseError as error:
            # The error's own text can quote a row.
            cause = type(error.__cause__ or error).__name__
            raise InputError(f"PostgreSQL could not take {path} ({cause}); nothing was changed.") from error


def _refuse_if_in_use() -> None:
    others = connection.connection.execute(
        """
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()
            AND application_name = current_setting('application_name')
        """
    )
    if others.rowcount:
        raise InputError("icuweb is running on this database; stop the site and its workers first.")


def _rebuild(file: ZipFile, manifest: archive.Manifest) -> None:
    tables.drop_all()
    executor = MigrationExecutor(connection)
    graph, applied = executor.loader.graph, set(manifest.migrations)
    # Only the last of each line: naming an earlier one would have Django go back to it.
    executor.migrate([key for key in manifest.migrations if applied.isdisjoint(graph.node_map[key].children)])
    # Foreign keys are checked once every table is in, so the order of loading does not matter.
    connection.connection.execute("SET CONSTRAINTS ALL DEFERRED")
    for name, table in manifest.tables.items():
        _load(file, name, table)
    connection.connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name, value in manifest.sequences.items():
        connection.connection.execute("SELECT setval(quote_ident(%s), %s)", [name, value])
    loaded = sql.SQL(", ").join(map(sql.Identifier, manifest.tables))
    connection.connection.execute(sql.SQL("ANALYZE {}").format(loaded))
    schema.migrate()
    connection.connection.execute("SET CONSTRAINTS ALL DEFERRED")  # As Django expects.


def _load(file: ZipFile, name: str, table: archive.Table) -> None:
    with file.open(archive.member_name(name)) as member, connection.connection.cursor() as cursor:
        with cursor.copy(tables.copy_statement(name, table.columns, "FROM STDIN")) as rows:
            while chunk := member.read(archive.CHUNK_BYTES):
                rows.write(chunk)
        if cursor.rowcount != table.rows:
            raise InputError(f"The backup's {name} lacks rows; nothing was changed. Use another copy.")


def _forget_uploads_without_files() -> None:
    for upload in Upload.objects.exclude(state=Upload.State.IMPORTED):
        if not UploadFolder(upload.uuid).path.exists():
            upload.delete()
