"""For sources that find their values one at a time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from ml.records import TIME

Row = dict[str, Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def frame_from_rows(rows: Sequence[Row], schema: pl.Schema) -> pl.DataFrame:
    """Columns that a row lacks are null, and keys outside the schema are left out."""
    columns = {name: [row.get(name) for row in rows] for name in schema}
    for name, dtype in schema.items():
        if dtype == TIME:
            # Polars takes one time zone per column, and these may each have their own offset.
            columns[name] = [time and (time - _EPOCH) // _MICROSECOND for time in columns[name]]
    return pl.DataFrame(columns, schema=schema)
