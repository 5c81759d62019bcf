"""Who is in a cohort, who was left out, and the groups that results are broken down by."""

from typing import Any

import polars as pl

from ml.evaluation.metrics import SMALLEST_GROUP
from ml.models.examples import Examples

_UNITS_NAMED = 20
OTHER_UNITS = "Other units"

_SIZE = {"stays": pl.len(), "patients": pl.col("patient_id").n_unique(), "events": pl.col("label").sum()}
_DESCRIPTION = _SIZE | {
    "event_share": pl.col("label").mean(),
    "age": pl.col("age").median(),
    "age_q1": pl.col("age").quantile(0.25, "linear"),
    "age_q3": pl.col("age").quantile(0.75, "linear"),
    "female_share": (pl.col("sex") == "F").mean(),
    "days_in_icu": ((pl.col("discharged_at") - pl.col("admitted_at")).dt.total_minutes() / 1440).median(),
    "hospital_death_share": pl.col("hospital_death").mean(),
}


def size(stays: pl.DataFrame) -> dict[str, int]:
    return stays.select(**_SIZE).row(0, named=True)


def groupings(stays: pl.DataFrame) -> pl.DataFrame:
    """Each stay's group by `Sex`, `Age`, `Unit` and, if the cohort records it, `Treatment`."""
    age = pl.col("age")
    bands = {"Under 50": age < 50, "50 to 64": age < 65, "65 to 79": age < 80, "80 or over": age >= 80}
    limited = pl.when(pl.col("treatment_limit") > 0).then(pl.lit("Limited")).otherwise(pl.lit("No limit"))
    return stays.select(
        Sex=pl.col("sex").replace_strict({"F": "Female", "M": "Male"}, default=None, return_dtype=pl.String),
        Age=pl.coalesce(pl.when(within).then(pl.lit(band)) for band, within in bands.items()),
        Unit=_units(stays),
        **({"Treatment": limited} if "treatment_limit" in stays else {}),
    ).fill_null("Not recorded")


def _units(stays: pl.DataFrame) -> pl.Series:
    parts = ["hospital", "unit"] if stays["hospital"].n_unique() > 1 else ["unit"]
    units = stays.select(unit=pl.concat_str(parts, separator=", ", ignore_nulls=True).replace("", None))
    largest = units.group_by("unit").len().sort("len", "unit", descending=[True, False]).head(_UNITS_NAMED)
    named = largest.filter(pl.col("len") >= SMALLEST_GROUP)["unit"].drop_nulls().to_list()
    pooled = pl.when(~pl.col("unit").is_in(named)).then(pl.lit(OTHER_UNITS)).otherwise("unit")
    return units.select(pooled).to_series()


def describe(examples: Examples) -> dict[str, Any]:
    remaining = considered = len(examples) + sum(examples.excluded.values())
    flow = []
    for reason, excluded in examples.excluded.items():
        remaining -= excluded
        flow.append({"reason": reason, "excluded": excluded, "remaining": remaining})
    units = examples.stays.group_by(name=groupings(examples.stays)["Unit"]).agg(**_DESCRIPTION)
    units = units.filter(pl.col("stays") >= SMALLEST_GROUP)
    return {
        "considered": considered,
        "flow": flow,
        "notes": examples.notes,
        "all": examples.stays.select(**_DESCRIPTION).row(0, named=True),
        "units": units.sort(pl.col("name") == OTHER_UNITS, -pl.col("stays").cast(int), "name").to_dicts(),
    }
