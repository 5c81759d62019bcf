"""A stored hourly model at work: risks, and the alerts that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.features.engine import Feature
from ml.hourly.alerting import Alerting
from ml.hourly.comparators import hour_ends
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid, with_hours
from ml.hourly.signals import MEASURED, has_recent_vitals
from ml.hourly.timeline import Mask
from ml.models.model import RiskModel, probability
from ml.models.scorer import Scorer
from ml.records import Records


def log_odds_of(
    grid: Grid, scorer: Scorer, features: Sequence[Feature], means: Mapping[str, float] | None
) -> Floats:
    log_odds = np.empty(len(grid.timeline))
    for rows, piece in grid.pieces():
        if len(piece.timeline):
            log_odds[rows] = scorer.log_odds(compute_hourly(piece, features, means))
    return log_odds


def bedside_risks(grid: Grid, risks: Floats, youngest: float | None) -> Floats:
    """Unknown without recent vital signs, and for a patient younger than the model knows."""
    return np.where(has_recent_vitals(grid) & ~(grid.columns["age"] < (youngest or 0)), risks, np.nan)


@dataclass(frozen=True)
class Warner:
    """A bedside model withholds risks it cannot know and alerts in episodes; the others, hour by hour."""

    model: RiskModel

    @property
    def threshold(self) -> float:
        return self.model.card["details"]["threshold"]

    @property
    def is_for_bedside(self) -> bool:
        return self.model.card["details"]["for_bedside"]

    @property
    def means(self) -> Mapping[str, float] | None:
        return self.model.card["details"]["means"]

    def risks(self, grid: Grid, *, at_bedside: bool = False) -> Floats:
        risks = probability(log_odds_of(grid, self.model.scorer, self.model.features, self.means))
        if at_bedside or self.is_for_bedside:
            return bedside_risks(grid, risks, self.model.requirements.youngest)
        return risks

    def alerts(self, grid: Grid, risks: Floats) -> Mask:
        if self.is_for_bedside:
            return Alerting(grid, risks).on(self.threshold)
        return risks >= self.threshold

    def predict(self, records: Records) -> pl.DataFrame:
        """`stay_id, hour, risk, alert`. It never reads whether or when sepsis was recorded."""
        grid = Grid.of(records, with_hours(records), MEASURED)
        risks = self.risks(grid)
        return hour_ends(grid.stays).select(
            "stay_id",
            "hour",
            risk=pl.Series(risks, nan_to_null=True),
            alert=pl.Series(self.alerts(grid, risks), dtype=pl.Int8),
        )
