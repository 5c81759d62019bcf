"""Infusion rates in the catalogue's units, so that bags running together can be added up."""

import polars as pl

from ml.clinical.catalogue import VARIABLES

DRUGS = [name for name, entry in VARIABLES.items() if entry.group == "support" and entry.unit]

_SCALES = pl.Schema(
    {
        "variable": pl.String,
        "unit": pl.String,
        "divisor": pl.Float64,
        "whole_body": pl.Boolean,
        "highest": pl.Float64,
    }
)


def in_catalogue_units(rows: pl.DataFrame, weights: pl.DataFrame) -> pl.DataFrame:
    """A dose in mL/h, without a weight yet, or too high to be true is a `vasopressor` of unstated dose."""
    pairs = rows.filter(pl.col("variable").is_in(DRUGS)).select("variable", "unit").drop_nulls().unique()
    scales = pl.DataFrame(
        [(drug, unit, *_scale(drug, unit), VARIABLES[drug].limits[1]) for drug, unit in pairs.rows()],
        _SCALES,
        orient="row",
    )
    weighed = weights.filter(_is_weight("value")).select(
        "stay_id", "time", charted="value", weighed="available_at"
    )

    whole_body, own = pl.col("whole_body"), _is_weight("weight").fill_null(False)
    kilograms = pl.when(~whole_body).then(1).when(own).then("weight").otherwise("charted")
    dose = pl.col("value") / pl.col("divisor") / kilograms
    unstated = pl.col("variable").is_in(DRUGS) & ~(dose <= pl.col("highest")).fill_null(False)
    return (
        rows.join(scales, on=["variable", "unit"], how="left")
        .sort("time")
        .join_asof(weighed.sort("time", "charted"), on="time", by="stay_id", check_sortedness=False)
        .with_columns(
            variable=pl.when(unstated).then(pl.lit("vasopressor")).otherwise("variable"),
            value=pl.coalesce(dose, "value"),
            available_at=pl.max_horizontal("available_at", pl.when(whole_body & ~own).then("weighed")),
        )
        .select(rows.columns)
    )


def _is_weight(column: str) -> pl.Expr:
    return pl.col(column).is_between(*VARIABLES["weight"].limits)


def _scale(drug: str, unit: str) -> tuple[float | None, bool]:
    for spelling, whole_body in ((unit, False), (unit.replace("/", "/kg/", 1), True)):
        for scale in VARIABLES[drug].scales(spelling):
            return scale.divisor, whole_body
    return None, False
