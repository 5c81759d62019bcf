"""Angus sepsis: infection with organ dysfunction, or an explicit code for severe sepsis or septic shock."""

import polars as pl

from ml.clinical.codes.lists import CodeLists

ANGUS = CodeLists("angus")
ORGANS = tuple(name for name in ANGUS.conditions if name not in ("infection", "severe_sepsis"))


def angus_cases(diagnoses: pl.DataFrame, per: str = "stay_id") -> pl.DataFrame:
    """Each `per` whose codes meet the definition, with the `recorded_at` by which its timed codes did."""

    def has(*conditions: str) -> pl.Expr:
        return pl.col("condition").is_in(conditions).any()

    def since(*conditions: str) -> pl.Expr:
        return pl.col("recorded_at").filter(pl.col("condition").is_in(conditions)).min()

    infection, organ = since("infection"), since(*ORGANS)
    both_since = pl.when(infection > organ).then(infection).when(infection <= organ).then(organ)
    return (
        ANGUS.find(diagnoses)
        .group_by(per)
        .agg(
            is_case=has("severe_sepsis") | (has("infection") & has(*ORGANS)),
            recorded_at=pl.min_horizontal(since("severe_sepsis"), both_since),
        )
        .filter("is_case")
        .drop("is_case")
    )
