"""Files, folders and archives, seen as one flat list of files."""

import gzip
import io
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip
from isal.igzip_lib import IsalError

from ml.errors import InputError

MAX_FILES = 250_000
MAX_NESTING = 3
# Clinical tables compress 5 to 30 times. Small archives are exempt: padding alone can beat any ratio.
MAX_EXPANSION = 200
EXPANSION_ALLOWANCE = 256 << 20

_HEAD_BYTES = 1 << 16
_MEMBERS_IN_MEMORY = 256 << 20
_GZIP = b"\x1f\x8b"
_DAMAGE: tuple[Any, ...] = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    IsalError,
    EOFError,
)
_ZIP = b"PK\x03\x04"
# Zip and Parquet files are read from their end.
_NEED_SEEKING = (_ZIP, b"PAR1")
# bzip2, xz, Zstandard, 7-Zip and RAR.
_OTHER_PACKINGS = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
# Hidden files, and what Office and macOS leave beside the real ones.
_CLUTTER = re.compile(r"(^|/)(\.(?!\.?/)|~\$|__MACOSX)")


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
        return self.read(_HEAD_BYTES)

    @property
    def is_compressed(self) -> bool:
        with self.open_stored() as stored:
            return stored.read(2) == _GZIP

    def read(self, size: int = -1) -> bytes:
        if isinstance(self.content, bytes) and not self.content.startswith(_GZIP):
            return self.content if size < 0 else self.content[:size]
        with self.open() as stream:
            return stream.read(size)

    def open_stored(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The contents, decompressed as they are read."""
        with self.open_stored() as stored, self._decompressed(stored) as stream:
            yield stream

    @contextmanager
    def _decompressed(self, stored: IO[bytes]) -> Iterator[IO[bytes]]:
        compressed = stored.read(2) == _GZIP
        stored.seek(0)
        try:
            yield io.BufferedReader(_BoundedGzip(self, stored), 1 << 16) if compressed else stored
        except _DAMAGE as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}); copy it again.") from error


class _BoundedGzip(io.RawIOBase):
    def __init__(self, file: SourceFile, stored: IO[bytes]) -> None:
        self.name, self.limit = file.name, _expansion_limit(file.size)
        self.stream = igzip.IGzipFile(fileobj=stored, mode="rb")
        # Asking the stream costs a seek, and tarfile asks three times a member.
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = self.stream.seek(offset, whence)
        return self.position

    def tell(self) -> int:
        return self.position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = self.stream.readinto(buffer)
        self.position += count
        if self.position > self.limit:
            raise _too_large(self.name)
        return count


def _expansion_limit(size: int) -> int:
    return max(EXPANSION_ALLOWANCE, MAX_EXPANSION * size)


def _too_large(name: str) -> InputError:
    return InputError(f"{name} unpacks to over {MAX_EXPANSION} times its size; give it uncompressed instead.")


def _is_clutter(name: str) -> bool:
    return _CLUTTER.search(name) is not None


def _is_archive(file: SourceFile) -> bool:
    head = file.head
    if head.startswith(_OTHER_PACKINGS):
        raise InputError(f"{file.name} is packed in a way icuweb does not read; use zip, tar or gzip.")
    if head.startswith(_NEED_SEEKING) and file.is_compressed:
        return True
    if not head.startswith(_ZIP):
        return head[257:262] == b"ustar"
    # A workbook is a zip file too.
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        return "[Content_Types].xml" not in archive.namelist()


class _Unpacker:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.files: list[SourceFile] = []
        self.members = self.unpacked = self.limit = 0

    def add(self, file: SourceFile, depth: int = 0) -> None:
        if not _is_archive(file):
            self.files.append(file)
            return
        if depth == MAX_NESTING:
            raise InputError(f"{file.name} has archives nested over {MAX_NESTING} deep; unpack it first.")
        if depth == 0:
            self.limit = self.unpacked + _expansion_limit(file.size)
        with file.open() as stream:
            if not file.head.startswith(_NEED_SEEKING):
                members = self._tar_members(file, stream)
            elif file.is_compressed:
                members = iter([(file.basename.removesuffix(".gz"), self._write(stream))])
            else:
                members = self._zip_members(file, stream)
            for name, content in members:
                if not _is_clutter(name):
                    self.add(SourceFile(f"{file.name}/{name}", content), depth + 1)

    def count(self, members: int, size: int = 0, name: str = "") -> None:
        """Called before anything is unpacked, so that too much is refused at once."""
        self.members += members
        self.unpacked += size
        if self.members > MAX_FILES:
            raise InputError(f"There are over {MAX_FILES:,} files; send them as several deliveries.")
        if size and self.unpacked > self.limit:
            raise _too_large(name)
        if self.unpacked > _MEMBERS_IN_MEMORY and size > shutil.disk_usage(self.scratch).free:
            raise InputError(f"{name} does not fit in the temporary folder; unpack it first, or set TMPDIR.")

    def _zip_members(self, file: SourceFile, stream: IO[bytes]) -> Iterator[tuple[str, Path | bytes]]:
        with zipfile.ZipFile(stream) as archive:
            members = [info for info in archive.infolist() if not info.is_dir()]
            self.count(len(members), sum(info.file_size for info in members), file.name)
            for info in members:
                if info.flag_bits & 1:
                    raise InputError(f"{file.name} is protected by a password; unpack it first.")
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{file.name} uses an unusual kind of compression; unpack it first.")
                with archive.open(info) as member:
                    content = member.read(info.file_size) if self._has_room else self._write(member)
                yield info.filename.replace("\\", "/"), content

    def _tar_members(self, file: SourceFile, stream: IO[bytes]) -> Iterator[tuple[str, Path | bytes]]:
        with tarfile.open(fileobj=stream, mode="r:", errors="replace") as tar:
            while member := tar.next():
                self.count(1, member.size, file.name)
                if not member.isfile():
                    continue
                # Reading straight on from the header is several times faster than `extractfile`.
                if self._has_room and not member.issparse():
                    yield member.name, stream.read(member.size)
                else:
                    yield member.name, self._write(cast(IO[bytes], tar.extractfile(member)))
        # tarfile takes a damaged header for the end. Reading on also has gzip verify its checksum.
        padding = stream.read(1 << 24)
        if not padding or padding.strip(b"\0"):
            raise tarfile.ReadError("its end is missing")

    @property
    def _has_room(self) -> bool:
        return self.unpacked <= _MEMBERS_IN_MEMORY

    def _write(self, stream: IO[bytes]) -> Path:
        # Members are never written under their own names, so an archive cannot choose where they land.
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as target:
            shutil.copyfileobj(stream, target)
        return Path(target.name)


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
            files = list(_files_at(item)) if isinstance(item, Path) else [item]
            unpacker.count(len(files))
            for file in files:
                unpacker.add(file)
        yield unpacker.files
