"""The audit trail as CSV."""

import codecs
from collections.abc import Iterator

import polars as pl
from django.conf import settings
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from apps.accounts.models import AuditEvent
from apps.administration.trail.reading import older_than
from ml.errors import InputError
from ml.spreadsheets import inert

MOST_ROWS = 500_000
_ROWS_AT_ONCE = 10_000
_COLUMNS = pl.Schema(
    {"id": pl.Int64(), "at": pl.Datetime("us", "UTC")}
    | dict.fromkeys(("actor", "action", "subject", "detail"), pl.String())
)


def check_size(events: QuerySet[AuditEvent]) -> None:
    if events.order_by()[MOST_ROWS:].exists():
        raise InputError(f"An export holds up to {MOST_ROWS:,} entries; choose fewer days.")


def as_csv(events: QuerySet[AuditEvent]) -> Iterator[bytes]:
    # Without the mark, Excel would not take the text for UTF-8.
    yield codecs.BOM_UTF8 + _COLUMNS.to_frame().write_csv().encode()
    left = events
    while rows := list(left.values_list(*_COLUMNS.names()[:-1], Cast("detail", TextField()))[:_ROWS_AT_ONCE]):
        table = pl.DataFrame(rows, _COLUMNS, orient="row")
        table = table.with_columns(pl.col("at").dt.convert_time_zone(settings.TIME_ZONE))
        yield inert(table).write_csv(include_header=False).encode()
        left = older_than(events, rows[-1][0])
