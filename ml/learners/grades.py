import polars as pl

from ml.arrays import Floats
from ml.models.examples import Examples
from ml.outcomes.mortality import HospitalDeath

# Grades trade a little bias for less noise, so they fade once deaths are plentiful.
_ENOUGH_EVENTS = 1500


def graded_labels(examples: Examples) -> Floats:
    """Hospital deaths count for more when early, and survivors for a little if they stayed long or died soon.

    These are targets only. Calibration on the true labels then restores the scale.
    """
    labels = examples.labels.astype(float)
    if not isinstance(examples.outcome, HospitalDeath):
        return labels

    def days_to(end: pl.Expr) -> pl.Expr:
        return (end - pl.col("admitted_at")).dt.total_hours().clip(lower_bound=0) / 24

    died, left = pl.col("died_at"), pl.col("hospital_discharged_at")
    early_death = (-days_to(pl.coalesce(died, left)) / 14).exp().fill_null(0.5)
    later_death = (-days_to(died) / 180).exp().fill_null(0)
    long_stay = ((days_to(left).rank() / left.count()) ** 2).fill_null(1 / 3)
    grade = pl.when(label=1).then(0.55 + 0.45 * early_death).otherwise(0.35 * later_death + 0.2 * long_stay)
    grades = examples.stays.select(grade).to_series().to_numpy()
    return labels + (grades - labels) * min(1, _ENOUGH_EVENTS / labels.sum())
