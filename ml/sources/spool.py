from collections import defaultdict
from pathlib import Path

import polars as pl

ROWS_IN_MEMORY = 2_500_000


class Spool:
    """Sorts rows into numbered parts, and moves them to disk when they would crowd memory."""

    def __init__(self, folder: Path, schema: pl.Schema) -> None:
        self._folder, self._schema = folder, schema
        self._held: dict[int, list[pl.DataFrame]] = defaultdict(list)
        self._written: dict[int, list[Path]] = defaultdict(list)
        self._rows_held = 0

    def add(self, part: int, rows: pl.DataFrame) -> None:
        self._held[part].append(rows[self._schema.names()])
        self._rows_held += rows.height
        if self._rows_held > ROWS_IN_MEMORY:
            self._write()

    def pieces(self, part: int) -> list[pl.LazyFrame]:
        return [*map(pl.scan_ipc, self._written[part]), *(rows.lazy() for rows in self._held[part])]

    def read(self, part: int) -> pl.DataFrame:
        frames = [*map(pl.read_ipc, self._written[part]), *self._held[part]]
        return pl.concat(frames) if frames else self._schema.to_frame()

    def _write(self) -> None:
        self._folder.mkdir(exist_ok=True)
        for part, frames in self._held.items():
            if frames:
                path = self._folder / f"{part}-{len(self._written[part])}.arrow"
                pl.concat(frames).write_ipc(path, compression="lz4")
                self._written[part].append(path)
        self._held.clear()
        self._rows_held = 0
