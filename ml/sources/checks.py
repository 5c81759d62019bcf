"""Shared by the checks on stays, readings and diagnoses: the first reason that applies sets a row aside."""

import polars as pl

SET_ASIDE = pl.Schema(
    {
        "table": pl.String,
        "file": pl.String,
        "line": pl.Int64,
        "stay_id": pl.String,
        "name": pl.String,
        "value": pl.String,
        "reason": pl.String,
    }
)

UNKNOWN_STAY = "No such stay in this dataset"


def first_problem(*rules: tuple[pl.Expr, str | pl.Expr]) -> pl.Expr:
    """The `problem` column: the reader's own, or else the reason of the first rule that holds."""
    reasons = (
        pl.when(broken).then(pl.lit(reason) if isinstance(reason, str) else reason)
        for broken, reason in rules
    )
    return pl.coalesce("problem", *reasons).alias("problem")


def set_aside(rows: pl.DataFrame, table: str, name: pl.Expr, value: pl.Expr) -> pl.DataFrame:
    """The rows that have a problem, as the quality report lists them."""
    return (
        rows.filter(pl.col("problem").is_not_null())
        .select(
            pl.lit(table).alias("table"), "file", "line", "stay_id", name=name, value=value, reason="problem"
        )
        .cast(SET_ASIDE)
    )
