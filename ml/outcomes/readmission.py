"""What follows a discharge to the ward: a return to intensive care, or that or death."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from ml.clinical.catalogue import VARIABLES
from ml.discharge.support import COMFORT_CARE, on_organ_support, treatment_limit
from ml.features.asof import AsOf
from ml.outcomes.episodes import (
    TO_A_WARD,
    died_within,
    merged,
    readmitted_within,
    too_recent,
    with_episodes,
)
from ml.outcomes.outcome import Exclusion, Outcome
from ml.records import Records

READMISSION, READMISSION_OR_DEATH = "readmission-7d", "readmission-or-death-7d"
WEEK = timedelta(days=7)
TOO_RECENT = "Too recent to know"

_SUPPORT = [name for name, entry in VARIABLES.items() if entry.group == "support"]
_IS_LAST = (pl.col("episode") == pl.col("stay_id")).fill_null(False)
_IS_PALLIATIVE = (pl.col("treatment_limit") == COMFORT_CARE).fill_null(False)


@dataclass(frozen=True)
class AfterDischarge(Outcome):
    """Predicted as the patient leaves, from the whole episode. `hours` is how far back most features look."""

    is_landmark: ClassVar[bool] = False
    own_methods: ClassVar[Mapping[str, str]] = {"best": "ml.discharge.best"}
    own_scores: ClassVar[tuple[str, ...]] = ("swift",)

    shortest_hours: int = 24

    @property
    def timing(self) -> str:
        return "on leaving the ICU"

    def under(self, settings: Mapping[str, Any]) -> Self:
        return replace(self, shortest_hours=0) if settings.get("short_stays") else self

    def view(self, records: Records, stays: pl.DataFrame) -> AsOf:
        return AsOf(merged(records), stays)

    def candidates(self, records: Records) -> pl.DataFrame:
        """A patient who has not left is seen as of the last entry, as if leaving then."""
        charted = (
            records.measurements.group_by("stay_id").agg(pl.col("time").max()).cast({"stay_id": pl.String})
        )
        stays = (
            with_episodes(records.stays)
            .join(charted, on="stay_id", how="left", maintain_order="left")
            .with_columns(moment=pl.coalesce("discharged_at", "present_until", "time", "admitted_at"))
            .drop("time")
        )
        # Every import asks for its candidates, and merging all the measurements would slow that.
        support = records.measurements.filter(pl.col("variable").is_in(_SUPPORT))
        view = self.view(Records(records.stays, support), stays)
        # No ward takes a ventilated patient, so there it is the chart that is behind.
        is_off_support = TO_A_WARD | pl.Series(~on_organ_support(view))
        return stays.with_columns(
            treatment_limit=pl.Series(treatment_limit(view), nan_to_null=True)
        ).with_columns(reached=_IS_LAST & ~self._is_short() & ~_IS_PALLIATIVE & is_off_support)

    def exclusions(self) -> list[Exclusion]:
        destination, left = pl.col("discharged_to"), pl.col("discharged_at")
        return [
            ("Step-down stay, not intensive care", pl.col("episode").is_null()),
            ("Transferred to another ICU: reported under the episode's last stay", ~_IS_LAST),
            ("No discharge from the ICU on record", left.is_null()),
            ("Died in the ICU", destination == "died"),
            ("Destination unknown", destination.is_null()),
            ("Not discharged to a ward or step-down", ~TO_A_WARD),
            (
                f"ICU stay under {self.shortest_hours} h" if self.shortest_hours else "No time in the ICU",
                self._is_short(),
            ),
            ("Palliative discharge (comfort care)", _IS_PALLIATIVE),
            (TOO_RECENT, too_recent(WEEK)),
        ]

    def concerns(self, view: AsOf) -> np.ndarray:
        return ~on_organ_support(view) & (treatment_limit(view) != COMFORT_CARE)

    def notes(self, candidates: pl.DataFrame) -> list[str]:
        included, limit = candidates.filter(pl.col("reason").is_null()), pl.col("treatment_limit")
        if not included["treatment_limit"].count():
            return ["No treatment limits are recorded, so palliative discharges could not be left out."]
        stays, events = included.filter(limit > 0).select(pl.len(), pl.col("label").sum()).row(0)
        return [
            f"{stays:,} of the patients left with a treatment limit, and {events:,} of the "
            f"{included['label'].sum():,} events were among them."
        ]

    def _is_short(self) -> pl.Expr:
        length = pl.col("moment") - pl.col("episode_started_at")
        return (length < timedelta(hours=self.shortest_hours)) | (length <= timedelta(0))


class Readmission(AfterDischarge):
    def event(self) -> pl.Expr:
        return readmitted_within(WEEK)

    def exclusions(self) -> list[Exclusion]:
        died_on_the_ward = died_within(2 * WEEK) & ~readmitted_within(2 * WEEK)
        return [*super().exclusions(), ("Died within 14 days without readmission", died_on_the_ward)]


class ReadmissionOrDeath(AfterDischarge):
    def event(self) -> pl.Expr:
        return readmitted_within(WEEK) | died_within(WEEK)

    def exclusions(self) -> list[Exclusion]:
        return [*super().exclusions(), ("Survival to day 7 unknown", self.event().is_null())]


_POPULATION = "patients discharged to a ward or step-down"
DISCHARGE_OUTCOMES = (
    ReadmissionOrDeath(
        READMISSION_OR_DEATH, "Readmission or death", "within 7 days of leaving the ICU", _POPULATION, 24
    ),
    Readmission(READMISSION, "Readmission", "within 7 days of leaving the ICU", _POPULATION, 24),
)
