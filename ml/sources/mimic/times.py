"""MIMIC's dates are shifted by decades and so belong to no time zone: they are read as UTC."""

from datetime import timedelta

import polars as pl

DAY = timedelta(days=1)

_FORMAT = "%Y-%m-%d %H:%M:%S"


def moment(column: str) -> pl.Expr:
    text = pl.col(column)
    usual = text.str.to_datetime(_FORMAT, time_unit="us", strict=False)
    # Plain dates, and the `T` of a cloud export.
    padded = (pl.when(usual.is_null()).then(text).str.replace("T", " ") + " 00:00:00").str.head(19)
    other = padded.str.to_datetime(_FORMAT, time_unit="us", strict=False)
    return pl.coalesce(usual, other).dt.replace_time_zone("UTC")


def with_moments(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Parses the columns, and gives a `problem` to any row in which one is not a time."""
    problems = (
        pl.when(pl.col(name).is_not_null() & moment(name).is_null()).then(
            pl.lit(f"{name} is not written like 2150-12-31 23:59:00")
        )
        for name in columns
    )
    return rows.with_columns(*map(moment, columns), pl.coalesce("problem", *problems))
