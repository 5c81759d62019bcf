"""The exact table that `icuweb units` prints, for those who hold the data anyway."""

import polars as pl

from ml.units.admissions import COUNTED
from ml.units.funnel import Funnel, exact_interval


def mortality_ratios(stays: pl.DataFrame, *, by_hospital: bool = False) -> pl.DataFrame:
    """`unit,stays,observed,expected,smr,low,high,flag`, from the rows of `with_expected`."""
    hospital, unit = pl.col("hospital"), pl.col("unit")
    is_shared = hospital.n_unique().over("unit") > 1
    name = hospital if by_hospital else pl.when(is_shared).then(hospital + " / " + unit).otherwise(unit)
    table = (
        stays.with_columns(unit=name)
        .group_by("unit")
        .agg(stays=COUNTED.sum(), observed=(COUNTED & pl.col("died")).sum(), expected=pl.sum("expected"))
        .sort("unit")
    )
    observed, expected = table["observed"].cast(pl.Float64).to_numpy(), table["expected"].to_numpy()
    divisor = table["expected"].replace(0, None).to_numpy()
    low, high = exact_interval(observed, divisor)
    flags = Funnel.of(observed, expected).flags(observed, expected)
    return table.with_columns(
        smr=observed / divisor, low=low, high=high, flag=pl.Series(flags).replace("", None)
    ).fill_nan(None)
