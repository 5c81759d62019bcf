"""How far a risk can be trusted, given how few events it was learned from."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.arrays import Floats
from ml.models.model import probability

_95_PERCENT = 1.96


@dataclass(frozen=True)
class Uncertainty:
    """Variances in log-odds. They cover chance in the training data, not a change of hospital."""

    # The calibration line's level, at its centre, and its slope.
    centre: float
    level: float
    slope: float
    # How much one patient's place moves when the model is fitted on other patients.
    refit: float

    @classmethod
    def learn(cls, unseen: Floats, by_fold: Floats) -> Self:
        """From calibrated log-odds: of each stay while held out, and of all stays by each fold's model."""
        information = probability(unseen) * probability(-unseen)
        centre = float(np.average(unseen, weights=information))
        places = by_fold - by_fold.mean(axis=1, keepdims=True)
        # The grouped jackknife, averaged over patients.
        refit = (len(places) - 1) * places.var(axis=0).mean()
        # A flat model says nothing of its slope, which is then taken to be known to about ±1.
        slope = 1 / (1 + information @ (unseen - centre) ** 2)
        return cls(centre, float(1 / information.sum()), float(slope), float(refit))

    def interval(self, risk: float) -> tuple[float, float]:
        log_odds = math.log(risk / (1 - risk))
        margin = _95_PERCENT * math.sqrt(self.level + self.slope * (log_odds - self.centre) ** 2 + self.refit)
        low, high = probability(log_odds + np.array([-margin, margin])).tolist()
        return low, high
