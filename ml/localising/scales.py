"""Noticing that a feed has changed a variable's unit without saying so."""

import math
from datetime import datetime, timedelta

import polars as pl

LATELY = timedelta(hours=1)
FEWEST_PATIENTS = 4
# Four patients can halve or double by chance. Haemoglobin's 1.61, the least between two units, takes seven.
_FACTOR, _EVIDENCE = 1.5, 3.2
_AGREEING = 0.8
# How far a patient's own change may be from the common one, as a share of that on a log scale.
_LEEWAY = 0.4


def rescaled(measurements: pl.DataFrame, now: datetime) -> dict[str, tuple[float, int]]:
    """The factor and the number of patients, for each reading that jumped alike in nearly all of them.

    Each patient is compared with their own last value, so neither case mix nor slow illness can cause this.
    """
    level, is_new = pl.col("value").log(), pl.col("available_at") > now - LATELY
    jump = pl.col("jump")
    jumps = (
        measurements.filter(pl.col("value") > 0)
        .sort("available_at", "time")
        .group_by("variable", "stay_id")
        .agg(jump=level.filter(is_new).last() - level.filter(~is_new).last())
        .drop_nulls()
        .group_by("variable")
        .agg(
            common=jump.median(),
            patients=pl.len(),
            agreeing=((jump - jump.median()).abs() <= _LEEWAY * jump.median().abs()).mean(),
        )
    )
    size, patients = pl.col("common").abs(), pl.col("patients")
    found = jumps.filter(
        patients >= FEWEST_PATIENTS,
        pl.col("agreeing") >= _AGREEING,
        size >= math.log(_FACTOR),
        size * patients >= _EVIDENCE,
    )
    return {name: (math.exp(common), count) for name, common, count, _ in found.iter_rows()}
