"""An upload's private folder: its files, what examining them found, and how far the worker has come."""

import json
import shutil
from bisect import bisect_right
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

import polars as pl
from django.conf import settings
from filelock import FileLock

from ml.sources.files import SourceFile
from ml.sources.tabular.samples import Sample


class Entry(NamedTuple):
    name: str
    size: int


@dataclass(frozen=True)
class Findings:
    # Empty unless the files are in a native format.
    native_format: str
    used: list[str]
    unused: list[str]


class Progress(NamedTuple):
    stage: str
    # None where the length of the stage is not known.
    percent: int | None = None
    rows: int = 0


def uploads_root() -> Path:
    root = settings.HOME / "uploads"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root


class UploadFolder:
    """Files are stored by number, so no name that a browser sends ever becomes a path."""

    def __init__(self, uuid: UUID) -> None:
        self.path = uploads_root() / str(uuid)

    def create(self, entries: list[Entry]) -> None:
        self.path.mkdir(mode=0o700)
        self._put("entries", entries)

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    @property
    def lock(self) -> FileLock:
        """Held by the worker that is reading the files."""
        return FileLock(self.path / "lock", timeout=0)

    def entries(self) -> list[Entry]:
        return [Entry(*entry) for entry in self._get("entries")]

    def write(self, offset: int, data: bytes) -> None:
        """Stores a piece of all the files laid end to end. Storing it again changes nothing."""
        sizes = [entry.size for entry in self.entries()]
        ends, rest = list(accumulate(sizes)), memoryview(data)
        while rest:
            number = bisect_right(ends, offset)
            path = self.path / str(number)
            path.touch(mode=0o600)
            with path.open("r+b") as file:
                file.seek(offset - ends[number] + sizes[number])
                written = file.write(rest[: ends[number] - offset])
            offset, rest = offset + written, rest[written:]

    def files(self) -> list[SourceFile]:
        numbered = enumerate(self.entries())
        return [
            SourceFile(name, self.path / str(number) if size else b"") for number, (name, size) in numbered
        ]

    def keep(self, findings: Findings, samples: list[Sample]) -> None:
        for number, sample in enumerate(samples):
            sample.rows.write_ipc(self.path / f"sample-{number}.arrow")
        self._put("samples", [(sample.names, sample.columns, sample.separator) for sample in samples])
        self._put("findings", asdict(findings))

    def findings(self) -> Findings:
        return Findings(**self._get("findings"))

    def samples(self) -> list[Sample]:
        return [
            Sample(
                names, columns, separator, pl.read_ipc((self.path / f"sample-{number}.arrow").read_bytes())
            )
            for number, (names, columns, separator) in enumerate(self._get("samples"))
        ]

    def report(self, progress: Progress) -> None:
        # An import is one transaction, so the database would show nothing of it until the end.
        self._put("progress", progress)

    def progress(self) -> Progress:
        with suppress(FileNotFoundError):
            return Progress(*self._get("progress"))
        return Progress("Waiting for the worker")

    def _put(self, name: str, value: Any) -> None:
        draft = self.path / f"{name}.draft"
        draft.write_text(json.dumps(value), encoding="ascii")
        draft.replace(self.path / f"{name}.json")

    def _get(self, name: str) -> Any:
        return json.loads((self.path / f"{name}.json").read_bytes())
