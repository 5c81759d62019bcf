"""What a model would have said at the time: from the values that had arrived, before any later correction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from ml.arrays import Floats
from ml.hourly.comparators import hour_ends
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED
from ml.hourly.warner import Warner
from ml.localising.cases import Cases
from ml.models.model import RiskModel
from ml.records import DIAGNOSES, MEASUREMENTS, Records
from ml.sources.corrections import current_values


@dataclass(frozen=True)
class History:
    """Some patients' stays and all that was ever delivered about them, each row with its `arrived_at`."""

    stays: pl.DataFrame
    # VERSIONED rows.
    measurements: pl.DataFrame
    diagnoses: pl.DataFrame

    def by(self, cohort: pl.DataFrame) -> Records:
        """As each stay stood at its patient's next `moment`, which for a transfer is in a later stay."""
        moments = self.stays.sort("admitted_at").join_asof(
            cohort.select("patient_id", "moment").sort("moment"),
            left_on="admitted_at",
            right_on="moment",
            by="patient_id",
            strategy="forward",
            check_sortedness=False,
        )

        def arrived(rows: pl.DataFrame) -> pl.DataFrame:
            ends = moments.select(pl.col("stay_id").cast(rows["stay_id"].dtype), "moment")
            timed = rows.join(ends, on="stay_id", maintain_order="left")
            return timed.filter(pl.col("arrived_at") <= pl.col("moment"))

        values = current_values(arrived(self.measurements)).select(MEASUREMENTS.names())
        return Records(self.stays, values, arrived(self.diagnoses).select(DIAGNOSES.names()))

    def as_first_sent(self) -> Records:
        """For a model that speaks every hour: each value as first sent, from the hour in which it came."""
        first = current_values(self.measurements.with_columns(-pl.col("delivery")))
        delayed = first.with_columns(available_at=pl.max_horizontal("available_at", "arrived_at"))
        return Records(self.stays, delayed.select(MEASUREMENTS.names()))


def risks_at_the_time(models: Sequence[RiskModel], cases: Cases, parts: Iterable[History]) -> list[Floats]:
    """Each model's risk for each case. A stay that was sent only after the event has none."""
    said: list[list[pl.DataFrame]] = [[] for _ in models]
    is_hourly = cases.cohort.outcome.is_hourly
    for history in parts:
        records = history.as_first_sent() if is_hourly else history.by(cases.cohort.stays)
        for model, blocks in zip(models, said, strict=True):
            blocks.append(_hour_by_hour(model, records) if is_hourly else model.predict(records))
    joined = (
        cases.keys.join(pl.concat(blocks), on=cases.keys.columns, how="left", maintain_order="left")
        for blocks in said
    )
    return [frame["risk"].to_numpy() for frame in joined]


def _hour_by_hour(model: RiskModel, records: Records) -> pl.DataFrame:
    grid = Grid.of(records, with_hours(records), MEASURED)
    risks = pl.Series(Warner(model).risks(grid, at_bedside=True))
    return hour_ends(grid.stays).select("stay_id", "hour", risk=risks)
