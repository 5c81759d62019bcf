"""How far an import has come, judged by how much of its files the readers have taken."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from apps.intake.uploads.folder import Progress
from ml.sources.files import SourceFile
from ml.sources.ledger import Ledger

# The rest of the bar stands for storing.
_READ_PERCENT = 80


@dataclass(eq=False)
class _Place:
    size: int
    position: int = 0
    stream: IO[bytes] | None = None

    def update(self) -> int:
        # The reader's thread may close the stream at any moment.
        with suppress(ValueError):
            self.position = stream.tell() if (stream := self.stream) else self.position
        return self.position


@dataclass(frozen=True)
class _FollowedFile(SourceFile):
    place: _Place

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            self.place.position = self.place.size
        return SourceFile(self.name, self.content).read(size)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.open_stored() as stored, self._decompressed(stored) as stream:
            self.place.stream = stored
            yield stream
            self.place.update()


class Meter:
    def __init__(self, files: Sequence[SourceFile], used: Collection[str]) -> None:
        self.files = [_FollowedFile(file.name, file.content, _Place(file.size)) for file in files]
        self._places = [file.place for file in self.files if file.name in used]
        self._size = sum(place.size for place in self._places)

    def progress(self, ledger: Ledger) -> Progress:
        percent = _READ_PERCENT * sum(place.update() for place in self._places) // max(self._size, 1)
        stage = "Reading" if percent < _READ_PERCENT else "Checking and storing"
        return Progress(stage, percent, ledger.measurements.read)
