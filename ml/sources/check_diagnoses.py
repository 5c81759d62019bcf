"""Judging diagnosis and procedure codes."""

import polars as pl

from ml.clinical.vocabulary import CODE_SYSTEMS
from ml.sources.checks import UNKNOWN_STAY, first_problem


def check_diagnoses(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """One row per code, as text without dots, each with its `problem` or none."""
    code = pl.col("code")
    cells = rows.select(code.unique()).with_columns(
        codes=code.str.to_uppercase().str.replace_all(".", "", literal=True).str.extract_all(r"[^\s,;|]+")
    )
    return (
        rows.join(cells, on="code", how="left", maintain_order="left")
        .with_columns(code="codes")
        .drop("codes")
        .explode("code", empty_as_null=True)
        .with_columns(
            first_problem(
                (~pl.col("stay_id").is_in(stays["stay_id"].implode()).fill_null(False), UNKNOWN_STAY),
                (code.is_null(), "No code"),
                (~code.str.contains(r"^[0-9A-Z*+\-]{1,20}$"), "Not a code"),
                (
                    ~pl.col("system").is_in(CODE_SYSTEMS).fill_null(False),
                    f"system must be one of {', '.join(CODE_SYSTEMS)}",
                ),
            )
        )
    )
