"""Noticing that a feed has changed a variable's unit without saying so."""

from datetime import datetime, timedelta

import polars as pl

LATELY = timedelta(hours=1)
FEWEST_PATIENTS = 4
# The smallest factor between two common units is haemoglobin's 1.61.
_FACTOR = 1.5
_AGREEING = 0.8


def rescaled(measurements: pl.DataFrame, now: datetime) -> dict[str, tuple[float, int]]:
    """The factor and the number of patients, for each reading that jumped in nearly all of them at once.

    Each patient is compared with their own earlier values, so a change of case mix cannot cause this.
    """
    value, arrived = pl.col("value"), pl.col("available_at")
    is_new = arrived > now - LATELY
    ratio = pl.col("ratio")
    ratios = (
        measurements.filter(value > 0)
        .group_by("variable", "stay_id")
        .agg(
            ratio=value.filter(is_new).sort_by(arrived.filter(is_new)).last() / value.filter(~is_new).median()
        )
        .drop_nulls()
    )
    jumps = ratios.group_by("variable").agg(
        factor=ratio.median(),
        patients=pl.len(),
        agreeing=pl.max_horizontal((ratio >= _FACTOR).mean(), (ratio <= 1 / _FACTOR).mean()),
    )
    return {
        name: (factor, patients)
        for name, factor, patients, agreeing in jumps.iter_rows()
        if patients >= FEWEST_PATIENTS and agreeing >= _AGREEING
    }
