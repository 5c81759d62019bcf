import json
import stat
import zlib
from contextlib import closing
from zipfile import ZipFile

import psycopg
import pytest
from django.core.management import call_command
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st
from psycopg import sql

from apps.accounts.models import AuditEvent, Hospital
from apps.bedside.scoring import ward_score
from apps.patients.models import Stay
from apps.privacy.erasing.services import erasures_file
from icuweb.backups import archive, making, tables
from icuweb.backups.making import backup_make
from icuweb.backups.restoring import backup_restore
from icuweb.runtime import postgres
from ml.errors import InputError
from tests.support.stack import stack


@pytest.fixture
def backup(transactional_db, unit, tmp_path):
    backup_make(path=tmp_path / "backup.zip", actor="test")
    return tmp_path / "backup.zip"


def contents(database):
    """Every row as text, but for those that backing up and restoring add."""
    rows = sql.SQL("SELECT t::text FROM {} t WHERE t::text NOT LIKE '%,backup.%'")
    database.execute("SET TIME ZONE 'UTC'")
    return {
        table: sorted(database.execute(rows.format(sql.Identifier(table))).fetchall())
        for table in tables.columns_by_table()
    }


def edited(path, change):
    """A copy with another manifest, and sound checksums."""
    with ZipFile(path) as original, ZipFile(path.with_name("edited.zip"), "w") as copy:
        members = {name: original.read(name) for name in original.namelist()}
        change(manifest := json.loads(members[archive.MANIFEST]))
        for name, content in (members | {archive.MANIFEST: json.dumps(manifest)}).items():
            copy.writestr(name, content)
    return path.with_name("edited.zip")


def test_a_whole_site_moves_to_a_server_of_another_version(
    transactional_db, whole_site, settings, run_icuweb, tmp_path
):
    run_icuweb("backup", path := tmp_path / "site.zip")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    expected = contents(connection.connection)
    assert all(expected[table] for table in ("patients_measurementseries", "warning_alert", "feed_token"))

    with stack() as site:
        site.up("postgres")
        run_icuweb("restore", path, DATABASE_URL=site.database_url, ICUWEB_HOME=settings.HOME)
        with psycopg.connect(site.database_url, autocommit=True) as server:
            assert contents(server) == expected
            with pytest.raises(psycopg.IntegrityError, match="append-only"):
                server.execute("DELETE FROM accounts_auditevent")

            # Found only once the tables have been dropped and made again.
            short = edited(path, lambda manifest: manifest["tables"]["warning_alert"].update(rows=99))
            refused = run_icuweb("restore", short, "--replace", check=False, DATABASE_URL=site.database_url)
            assert "nothing was changed" in refused.stderr
            assert contents(server) == expected


def test_an_older_backup_replaces_another_embedded_site_and_is_brought_up_to_date(
    transactional_db, admit, run_icuweb, tmp_path
):
    admit("kept", hours=2), admit("erased since", hours=2)
    ward_score()
    scores = Stay.objects.get(source_id="kept").snapshot.scores
    call_command("migrate", "intake", "0001", verbosity=0)
    call_command("migrate", "bedside", "0002", verbosity=0)
    try:
        backup_make(path=tmp_path / "old.zip", actor="test")
    finally:
        call_command("migrate", verbosity=0)

    (home := tmp_path / "home").mkdir()
    (home / erasures_file().name).write_text(str(Stay.objects.get(source_id="erased since").uuid))
    address = {"host": str(postgres.socket_folder(home)), "port": postgres.PORT, "user": postgres.ROLE}
    with postgres.running(home, durable=False), psycopg.connect(**address, autocommit=True) as other:
        other.execute("CREATE TABLE accounts_hospital AS SELECT 'Discarded' AS name")
        restored = run_icuweb("restore", tmp_path / "old.zip", "--replace", ICUWEB_HOME=home)
        assert "erased again: 1" in restored.stdout
        assert other.execute("SELECT source_id FROM patients_stay").fetchall() == [("kept",)]
        assert other.execute("SELECT name FROM accounts_hospital").fetchall() == [
            (Hospital.objects.get().name,)
        ]
        (packed,) = other.execute("SELECT scores FROM bedside_snapshot").fetchone()
        assert json.loads(zlib.decompress(packed)) == scores
        assert other.execute("SELECT count(attempts) FROM intake_upload").fetchone() == (0,)
        assert other.execute("SELECT FROM accounts_auditevent WHERE action = 'backup.restored'").rowcount == 1


def test_a_backup_is_of_one_instant(transactional_db, tmp_path, monkeypatch):
    def write_while_the_site_changes(*arguments, write=making._write):
        with closing(connection.copy()) as site, site.cursor() as cursor:
            cursor.execute(
                "INSERT INTO accounts_auditevent (actor, action, subject, detail) VALUES ('', '', '', '{}')"
            )
        return write(*arguments)

    monkeypatch.setattr(making, "_write", write_while_the_site_changes)
    before = AuditEvent.objects.count()
    manifest = backup_make(path=tmp_path / "backup.zip", actor="test")
    assert manifest.tables["accounts_auditevent"].rows == before < AuditEvent.objects.count()
    assert "django_session" not in manifest.tables


def test_a_backup_that_fails_leaves_no_file_and_none_overwrites_another(backup, monkeypatch):
    def fill_the_disk(*_):
        raise OSError("No space left on device")

    with pytest.raises(InputError, match="exists"):
        backup_make(path=backup, actor="test")
    monkeypatch.setattr(making, "_write", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        backup_make(path=backup.with_name("second.zip"), actor="test")
    assert list(backup.parent.iterdir()) == [backup]
    assert AuditEvent.objects.filter(action="backup.made").count() == 1


def test_data_is_not_overwritten_by_default_or_under_a_running_site(backup):
    with pytest.raises(InputError, match="--replace"):
        backup_restore(path=backup, replace=False, actor="test")
    with closing(connection.copy()) as site:
        site.ensure_connection()
        with pytest.raises(InputError, match="stop the site"):
            backup_restore(path=backup, replace=True, actor="test")


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(icuweb_backup_format=2, tables="in some new form"),
        lambda manifest: manifest["migrations"].append(["patients", "9999_later"]),
    ],
)
def test_a_newer_backup_is_refused(backup, change):
    with pytest.raises(InputError, match="newer icuweb"):
        backup_restore(path=edited(backup, change), replace=True, actor="test")


def test_damage_anywhere_is_refused_or_has_changed_nothing_that_is_read(backup):
    def read(path):
        with archive.opening(path) as (file, manifest):
            return manifest, [file.read(archive.member_name(table)) for table in manifest.tables]

    whole, original, damaged = backup.read_bytes(), read(backup), backup.with_name("damaged.zip")

    @given(st.integers(0, len(whole) - 1), st.integers(0, 255))
    def check(place, flip):
        # A flip of nothing stands for a copy that was cut short there.
        damaged.write_bytes(
            whole[:place] + (bytes([whole[place] ^ flip]) + whole[place + 1 :] if flip else b"")
        )
        try:
            found = read(damaged)
        except InputError as error:
            found = "damaged" in str(error) and original
        assert found == original

    check()
