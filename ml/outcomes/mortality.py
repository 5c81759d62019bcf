from datetime import timedelta

import polars as pl

from ml.outcomes.outcome import Exclusion, Outcome

_YEAR_ENDS = pl.col("admitted_at") + timedelta(days=365)


class HospitalDeath(Outcome):
    def event(self) -> pl.Expr:
        return pl.col("hospital_death")

    def exclusions(self) -> list[Exclusion]:
        return [*super().exclusions(), ("Hospital outcome unknown", self.event().is_null())]


class OneYearDeath(Outcome):
    def event(self) -> pl.Expr:
        in_hospital = pl.col("hospital_death").fill_null(False)
        died_at = pl.coalesce("died_at", pl.when(in_hospital).then("hospital_discharged_at"))
        return (died_at <= _YEAR_ENDS).fill_null(in_hospital)

    def exclusions(self) -> list[Exclusion]:
        # This drops the dead as well as the living: keeping only the dead would inflate mortality.
        covered = (pl.col("followed_until") >= _YEAR_ENDS).fill_null(False)
        return [*super().exclusions(), ("Follow-up does not cover the year", ~covered)]
