"""The patients that several models face together, resampled once so that differences are paired."""

from typing import Any

import numpy as np
from scipy import sparse, special

from ml.arrays import Floats
from ml.evaluation.bootstrap import Bootstrap, Draws
from ml.evaluation.calibration import quantile_groups
from ml.evaluation.cautions import is_too_small
from ml.evaluation.metrics import FEWEST_TO_ESTIMATE, log_odds_of, rarer_count, summary
from ml.localising.cases import Cases

# Resampling counts cases by band of risk, so that a million hours cost no more than a thousand stays.
_BANDS = 250
_AT_ONCE = 100
_NEWTON_STEPS = 12
_FEWEST_IN_A_POINT = 20


class Panel:
    def __init__(self, cases: Cases, judged: np.ndarray) -> None:
        """`judged` marks the cases to judge on."""
        self.judged, self.labels = judged, cases.labels[judged]
        stays, self.stay = np.unique(cases.stay[judged], return_inverse=True)
        self.cohort = cases.cohort.rows(stays)
        self._bootstrap = Bootstrap.of_patients(self.cohort.labels, self.cohort.patients, 0)

    @property
    def size(self) -> dict[str, Any]:
        labels = self.cohort.labels
        return {"stays": len(labels), "events": int(labels.sum()), "too_small": is_too_small(labels)}

    def draws(self, all_risks: Floats) -> dict[str, Draws]:
        """Each figure for the patients as they are, and then for each resample of them."""
        risks, labels = all_risks[self.judged], self.labels
        band = quantile_groups(risks, _BANDS)
        events, others = self._totals(labels, band), self._totals(1 - labels, band)
        expected, squared = (self._totals(v, band * 0)[:, 0] for v in (risks, (risks - labels) ** 2))
        observed, spared = events.sum(axis=1), others.sum(axis=1)
        log_odds = np.bincount(band, log_odds_of(risks)) / np.bincount(band)
        with np.errstate(all="ignore"):
            draws = {
                "auroc": (events * (others.cumsum(axis=1) - others / 2)).sum(axis=1) / (observed * spared),
                "brier": squared / (observed + spared),
                "observed_to_expected": observed / expected,
                "calibration_slope": _slopes(events, events + others, log_odds - log_odds.mean()),
            }
        exact = summary(labels, risks)
        for figure in ("auroc", "calibration_slope"):
            draws[figure][0] = np.nan if exact[figure] is None else exact[figure]
        return draws

    def estimates(self, draws: dict[str, Draws]) -> dict[str, dict[str, float | None]]:
        unknown = dict.fromkeys(("value", "low", "high"))
        return {
            figure: self._bootstrap.estimate(values) if np.isfinite(values[:2]).all() else unknown
            for figure, values in draws.items()
        }

    def calibration(self, all_risks: Floats) -> list[dict[str, float]]:
        """Predicted and observed rates in up to ten groups."""
        risks = all_risks[self.judged]
        if rarer_count(self.cohort.labels) < FEWEST_TO_ESTIMATE:
            return []
        group = quantile_groups(risks, max(min(10, len(self.cohort) // _FEWEST_IN_A_POINT), 1))
        predicted, observed = (np.bincount(group, v) / np.bincount(group) for v in (risks, self.labels))
        return [{"predicted": p, "observed": o} for p, o in zip(predicted, observed, strict=True)]

    def _totals(self, values: np.ndarray, band: np.ndarray) -> Floats:
        """Resamples × bands."""
        by_stay = sparse.csr_array((values.astype(float), (band, self.stay)))
        counts = self._bootstrap.counts
        return np.hstack([by_stay @ counts[at : at + _AT_ONCE].T for at in range(0, len(counts), _AT_ONCE)]).T


def _slopes(events: Floats, cases: Floats, log_odds: Floats) -> Floats:
    """A logistic regression for each resample, all at once. Steps are capped so that none overshoots."""
    slope = np.zeros(len(events))
    intercept = special.logit(events.sum(axis=1) / cases.sum(axis=1))
    powers = np.column_stack([np.ones_like(log_odds), log_odds, log_odds**2])
    for _ in range(_NEWTON_STEPS):
        fitted = special.expit(intercept[:, np.newaxis] + np.outer(slope, log_odds))
        g0, g1, _ = ((events - cases * fitted) @ powers).T
        h0, h1, h2 = ((cases * fitted * (1 - fitted)) @ powers).T
        step = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / (h0 * h2 - h1**2)
        step /= np.maximum(np.abs(step).max(axis=0), 1)
        intercept, slope = intercept + step[0], slope + step[1]
    return slope
