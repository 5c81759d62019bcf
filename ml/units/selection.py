"""Which months, patients and peers a comparison covers."""

from dataclasses import dataclass

import polars as pl

CASE_MIX_KEYS = ["admission_type", "age_band", "on_ventilator"]
CASE_MIXES = {
    "all": ("All patients", pl.lit(True)),
    "medical": ("Medical", pl.col("admission_type") == "medical"),
    "scheduled_surgical": ("Scheduled surgery", pl.col("admission_type") == "scheduled_surgical"),
    "unscheduled_surgical": ("Unscheduled surgery", pl.col("admission_type") == "unscheduled_surgical"),
    "under_65": ("Under 65", pl.col("age_band") == 0),
    "65_to_79": ("Aged 65 to 79", pl.col("age_band") == 1),
    "80_and_over": ("Aged 80 and over", pl.col("age_band") == 2),
    "ventilated": ("Ventilated on day 1", pl.col("on_ventilator")),
    "not_ventilated": ("Not ventilated on day 1", ~pl.col("on_ventilator")),
}
# Thirds of a dataset's units, by all their admissions.
SIZES = {"small": "Smallest third of units", "medium": "Middle third by size", "large": "Largest third"}
RISKS = {"low_risk": "Least ill third", "mid_risk": "Middle third by risk", "high_risk": "Most ill third"}
PEER_GROUPS = {"all": "All units", **SIZES, **RISKS}


@dataclass(frozen=True)
class Selection:
    first_month: int | None = None
    last_month: int | None = None
    case_mix: str = "all"
    peers: str = "all"
    by_hospital: bool = False

    @property
    def rows(self) -> pl.Expr:
        """Of the cube."""
        wanted = CASE_MIXES[self.case_mix][1]
        if self.first_month is not None:
            wanted &= pl.col("month") >= self.first_month
        if self.last_month is not None:
            wanted &= pl.col("month") <= self.last_month
        return wanted
