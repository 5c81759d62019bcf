"""Files, folders and archives, seen as one flat list of files."""

import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, cast

from ml.errors import InputError

MAX_FILES = 250_000
MAX_NESTING = 3
# Clinical tables compress 5 to 30 times. Small archives are exempt: padding alone can beat any ratio.
MAX_EXPANSION = 200
EXPANSION_ALLOWANCE = 256 << 20

_HEAD_BYTES = 1 << 16
_MEMBERS_IN_MEMORY = 256 << 20
_GZIP = b"\x1f\x8b"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class SourceFile:
    """One file. `name` is its path as the user knows it, through any archives."""

    name: str
    content: Path | bytes

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def stem(self) -> str:
        """The name without folders or extensions: `ICUSTAYS` for `mimic/ICUSTAYS.csv.gz`."""
        return self.basename.partition(".")[0]

    @property
    def size(self) -> int:
        """Bytes as stored, before any decompression."""
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @cached_property
    def head(self) -> bytes:
        """The first 64 KiB, from which formats are recognised."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def open_stored(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The contents, decompressed as they are read."""
        with self.open_stored() as stored:
            compressed = stored.read(2) == _GZIP
            stored.seek(0)
            try:
                yield io.BufferedReader(_BoundedGzip(self, stored), 1 << 16) if compressed else stored
            except _DAMAGE as error:
                raise InputError(f"{self.name} is damaged or cut short ({error}); copy it again.") from error


class _BoundedGzip(io.RawIOBase):
    def __init__(self, file: SourceFile, stored: IO[bytes]) -> None:
        self.name, self.limit = file.name, _expansion_limit(file.size)
        self.stream = gzip.GzipFile(fileobj=stored)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = self.stream.readinto(buffer)
        if self.stream.tell() > self.limit:
            raise _too_large(self.name)
        return count


def _expansion_limit(size: int) -> int:
    return max(EXPANSION_ALLOWANCE, MAX_EXPANSION * size)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} unpacks to over {MAX_EXPANSION} times its size; give it uncompressed instead.")


def _is_clutter(name: str) -> bool:
    return any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts
    )


def _members(file: SourceFile) -> Iterator[tuple[str, int, IO[bytes]]]:
    if file.head.startswith(b"PK"):
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            for info in archive.infolist():
                if info.flag_bits & 1:
                    raise InputError(f"{file.name} is protected by a password; unpack it first.")
                if not info.is_dir():
                    yield info.filename, info.file_size, archive.open(info)
    else:
        with file.open() as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 14) as tar:
            for member in tar:
                if member.isfile():
                    yield member.name, member.size, cast(IO[bytes], tar.extractfile(member))


def _is_archive(file: SourceFile) -> bool:
    if not file.head.startswith(b"PK\x03\x04"):
        return file.head[257:262] == b"ustar"
    # A workbook is a zip file too.
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        return "[Content_Types].xml" not in archive.namelist()


class _Unpacker:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.files: list[SourceFile] = []
        self.members = self.unpacked = self.limit = 0

    def add(self, file: SourceFile, depth: int = 0) -> None:
        self.members += 1
        if self.members > MAX_FILES:
            raise InputError(f"There are over {MAX_FILES:,} files; send them as several deliveries.")
        if not _is_archive(file):
            self.files.append(file)
            return
        if depth == MAX_NESTING:
            raise InputError(f"{file.name} has archives nested over {MAX_NESTING} deep; unpack it first.")
        if depth == 0:
            self.limit = self.unpacked + _expansion_limit(file.size)
        for name, size, stream in _members(file):
            self.unpacked += size
            if self.unpacked > self.limit:
                raise _too_large(file.name)
            if not _is_clutter(name):
                self.add(SourceFile(f"{file.name}/{name}", self._keep(stream)), depth + 1)

    def _keep(self, stream: IO[bytes]) -> Path | bytes:
        if self.unpacked <= _MEMBERS_IN_MEMORY:
            return stream.read()
        # Members are never written under their own names, so an archive cannot choose where they land.
        path = self.scratch / str(self.members)
        with path.open("wb") as target:
            shutil.copyfileobj(stream, target)
        return path


def _files_at(path: Path) -> Iterator[SourceFile]:
    if path.is_file():
        yield SourceFile(path.name, path)
    elif path.is_dir():
        for child in sorted(path.rglob("*")):
            name = child.relative_to(path).as_posix()
            if child.is_file() and not _is_clutter(name):
                yield SourceFile(f"{path.resolve().name}/{name}", child)
    else:
        raise InputError(f"There is no file or folder at {path}.")


@contextmanager
def open_files(inputs: Iterable[Path | SourceFile]) -> Iterator[list[SourceFile]]:
    """Every file in or under the inputs, with archives unpacked for as long as the context lasts."""
    with tempfile.TemporaryDirectory(prefix="icuweb-") as scratch:
        unpacker = _Unpacker(Path(scratch))
        for item in inputs:
            for file in _files_at(item) if isinstance(item, Path) else [item]:
                unpacker.add(file)
        yield unpacker.files
