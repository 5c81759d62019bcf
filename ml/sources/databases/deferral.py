"""Some rows mean nothing alone, and their neighbours may be anywhere in a file too large to hold."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

from ml.records import conform
from ml.sources.databases.code_map import EVENTS
from ml.sources.spool import Spool

_STAYS_PER_PART = 2000


def defer(
    batches: Iterable[pl.DataFrame],
    wanted: pl.Expr,
    resolve: Callable[[pl.DataFrame], pl.DataFrame],
    stays: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    """Passes batches on, holding back the `wanted` rows until each stay's can be resolved together."""
    parts = stays.height // _STAYS_PER_PART + 1
    wanted = (wanted & pl.col("problem").is_null() & pl.col("time").is_not_null()).fill_null(False)
    with tempfile.TemporaryDirectory(prefix="icuweb-") as scratch:
        spool = Spool(Path(scratch), EVENTS)
        for rows in batches:
            if "variable" in rows:
                rows = conform(rows, EVENTS)
                held = rows.filter(wanted).with_columns(part=pl.col("stay_id").hash() % parts)
                for (part,), piece in held.group_by("part"):
                    spool.add(part, piece)
                rows = rows.filter(~wanted)
            if rows.height:
                yield rows
        for part in range(parts):
            if (rows := spool.read(part)).height:
                yield resolve(rows)
