"""A code recorded at a known time says the same as ticking its history flag at that time."""

import polars as pl

from ml.clinical.codes.angus import angus_cases
from ml.clinical.codes.lists import CodeLists

HISTORY = CodeLists("history")


def history_from_codes(diagnoses: pl.DataFrame) -> pl.DataFrame:
    """As measurements. Codes without a time are written after discharge, and give none."""
    timed = diagnoses.drop_nulls("recorded_at")
    if timed.is_empty():
        return pl.DataFrame()
    stated = pl.concat(
        [
            HISTORY.find(timed).select("stay_id", "recorded_at", variable="condition"),
            angus_cases(timed).with_columns(variable=pl.lit("sepsis")),
        ]
    )
    return stated.unique().with_columns(time="recorded_at", available_at="recorded_at", value=1)
