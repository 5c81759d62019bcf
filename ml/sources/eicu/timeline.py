"""eICU has no dates, only times of day and minutes from each unit admission."""

from collections.abc import Iterator

import polars as pl

from ml.sources.databases.tables import Tables


def minutes(column: str) -> pl.Expr:
    return pl.duration(minutes=pl.col(column).cast(pl.Int32, strict=False).cast(pl.Int64))


def timed(tables: Tables, name: str, stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A table's batches with their stay's `admitted_at`, and the `time` and `available_at` of each row."""
    admissions, admitted = stays.select("stay_id", "admitted_at"), pl.col("admitted_at")
    for rows in tables.batches(name):
        yield rows.join(admissions, on="stay_id", how="left", maintain_order="left").with_columns(
            time=admitted + minutes("offset") if "offset" in rows else admitted,
            **({"available_at": admitted + minutes("entered")} if "entered" in rows else {}),
        )
