"""The file: a ZIP of `manifest.json` and each table in PostgreSQL's binary COPY format."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel

from ml.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
CHUNK_BYTES = 1 << 20


class Table(BaseModel):
    columns: list[str]
    rows: int


class Versioned(BaseModel):
    icuweb_backup_format: int


class Manifest(Versioned):
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    sequences: dict[str, int]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def member_name(table: str) -> str:
    return f"tables/{table}.copy"


@contextmanager
def creating(path: Path) -> Iterator[ZipFile]:
    """The file appears whole or not at all, readable by its owner alone."""
    if path.exists():
        raise InputError(f"{path} exists; give the backup a new name.")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent} is not a folder; make it first.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".icuweb-backup-") as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)


@contextmanager
def opening(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Every member is read against its checksum first, so that damage is found before anything is changed."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            text = archive.read(MANIFEST)
            if Versioned.model_validate_json(text).icuweb_backup_format > FORMAT:
                raise InputError(f"{path} is from a newer icuweb; upgrade first.")
            manifest = Manifest.model_validate_json(text)
            is_whole = {*map(member_name, manifest.tables)} <= {*archive.namelist()} and not archive.testzip()
        except InputError:
            raise
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error):
            is_whole = False
        if not is_whole:
            raise InputError(f"{path} is damaged or is not an icuweb backup; use another copy.")
        yield archive, manifest
