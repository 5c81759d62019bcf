"""An outcome says who is eligible, when the prediction is made, and what counts as the event."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from ml.features.asof import AsOf
from ml.records import Records

Exclusion = tuple[str, pl.Expr]

# A file that neither discharges a patient nor charts anything for this long has simply ended.
_CHARTING_GAP = timedelta(hours=12)


@dataclass(frozen=True)
class Outcome(ABC):
    """An outcome predicted once, `hours` after admission, from what was known by then."""

    # False for an outcome whose moment of prediction is not a fixed hour of the stay.
    is_landmark: ClassVar[bool] = True
    # True for one predicted every hour, whose models `ml.hourly` trains, judges and runs.
    is_hourly: ClassVar[bool] = False
    # Modules that stand in for the usual ones, by method, and classic scores made for this outcome.
    own_methods: ClassVar[Mapping[str, str]] = {}
    own_scores: ClassVar[tuple[str, ...]] = ()

    name: str
    label: str
    horizon: str
    population: str
    hours: int

    @property
    def timing(self) -> str:
        return f"at hour {self.hours}"

    def under(self, settings: Mapping[str, Any]) -> Self:
        """The outcome with the cohort that a model's settings ask for."""
        return self

    def view(self, records: Records, stays: pl.DataFrame) -> AsOf:
        """What a prediction for some of the `candidates` may read."""
        return AsOf(records, stays)

    @abstractmethod
    def event(self) -> pl.Expr:
        """Whether the event happened, from the columns of `candidates`."""

    def exclusions(self) -> list[Exclusion]:
        """Reasons to leave a stay out of the cohort, in the order in which they are counted."""
        return [(f"Not in the ICU at hour {self.hours}", ~pl.col("reached"))]

    def candidates(self, records: Records) -> pl.DataFrame:
        """The stays, each with its `moment` of prediction and whether the stay `reached` it."""
        charted = records.measurements.group_by("stay_id").agg(last_charted=pl.col("time").max())
        moment, last_charted = pl.col("moment"), pl.col("last_charted")
        has_passed = moment <= pl.max_horizontal(last_charted, pl.lit(datetime.now(UTC)))
        reached = pl.coalesce(
            pl.coalesce("discharged_at", "present_until") >= moment,
            has_passed & (last_charted + _CHARTING_GAP >= moment),
            False,
        )
        return (
            records.stays.join(
                charted.cast({"stay_id": pl.String}), on="stay_id", how="left", maintain_order="left"
            )
            .with_columns(moment=pl.col("admitted_at") + timedelta(hours=self.hours))
            .with_columns(reached=reached)
            .drop("last_charted")
        )

    def judge(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """The candidates, given all at once, with either a `reason` for exclusion or a 0/1 `label`."""
        reason = pl.coalesce(pl.when(applies).then(pl.lit(text)) for text, applies in self.exclusions())
        label = pl.when(pl.col("reason").is_null()).then(self.event().cast(pl.Int8))
        return candidates.with_columns(reason=reason).with_columns(label=label)

    def cohort(self, records: Records) -> pl.DataFrame:
        return self.judge(self.candidates(records))

    def concerns(self, view: AsOf) -> np.ndarray:
        """For which patients, as far as is known at each moment, the bedside shows this outcome."""
        return np.ones(len(view), bool)

    def notes(self, candidates: pl.DataFrame) -> list[str]:
        """Plain sentences, for the report, on how the rules applied to this dataset."""
        return []
