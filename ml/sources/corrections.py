"""How a later delivery corrects an earlier one."""

import polars as pl

from ml.records import MEASUREMENTS

# As delivered: a NaN value retracts what an earlier delivery said.
DELIVERED = pl.Schema({**MEASUREMENTS, "measurement_id": pl.String()})
# A higher `delivery` is a later one.
VERSIONED = pl.Schema({**DELIVERED, "delivery": pl.Int64()})


def current_values(rows: pl.DataFrame) -> pl.DataFrame:
    """The VERSIONED rows that stand.

    A later row replaces those with its identifier. It also replaces those at its stay, variable and time,
    unless both have identifiers, which then tell them apart.
    """
    delivery, has_id = pl.col("delivery"), pl.col("measurement_id").is_not_null()
    stands = pl.col("value").is_not_nan()
    if rows["delivery"].min() != rows["delivery"].max():
        place = ("stay_id", "variable", "time")
        if rows["measurement_id"].null_count() == rows.height:
            stands &= delivery == delivery.max().over(place)
        else:
            by_place = pl.when(has_id).then(pl.when(~has_id).then(delivery).max().over(place))
            by_id = pl.when(has_id).then(delivery.max().over("stay_id", "measurement_id"))
            latest = pl.max_horizontal(by_place, by_id).fill_null(delivery.max().over(place))
            stands &= delivery >= latest
    return rows.filter(stands)
