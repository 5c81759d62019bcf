"""What an hourly method must say, and the fitting that all of them share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ml.arrays import Floats
from ml.errors import InputError
from ml.evaluation.metrics import calibration_line
from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature, Matrix
from ml.hourly.alerting import Alerting
from ml.hourly.cohort import before_onset, from_onset, labels_of
from ml.hourly.features import compute_hourly
from ml.hourly.grid import Grid
from ml.hourly.signals import MEASURED
from ml.hourly.timeline import Mask
from ml.hourly.tradeoff import comparator_figures, curve, default_point
from ml.hourly.utility import best_threshold
from ml.hourly.warner import bedside_risks, log_odds_of
from ml.learners.method import Fit, Settings
from ml.models.committee import Committee
from ml.models.model import probability
from ml.models.scorer import Scorer
from ml.working import in_parallel

_FOLDS = 3
_AMPLE_POSITIVES = 5000
_PLAUSIBLE_SLOPES = (0.1, 5)


@dataclass(frozen=True)
class Sample:
    features: Sequence[Feature]
    means: Mapping[str, float] | None
    matrix: Matrix
    labels: Mask
    weights: Floats
    # Each row's stay, by its position in the grid.
    stays: np.ndarray

    @property
    def weights_per_positive(self) -> Floats:
        return self.weights / self.weights[self.labels].mean()

    def leaf(self, usual: float) -> float:
        """About the fewest positive hours that a leaf may rest on: with few, it must be small to learn."""
        return usual * min(self.labels.sum() / _AMPLE_POSITIVES + 0.02, 1)

    def of_stays(self, positions: np.ndarray) -> "Sample":
        rows = np.isin(self.stays, positions)
        columns: list[np.ndarray] = [self.matrix, self.labels, self.weights, self.stays]
        return Sample(self.features, self.means, *(column[rows] for column in columns))


@dataclass(frozen=True)
class HourlyMethod:
    features: Sequence[Feature]
    # What each hour is worth to the learner: above zero as a positive, below as a negative.
    worth: Callable[[Grid], Floats]
    learn: Callable[[Sample, int], Sequence[Scorer]]
    for_bedside: bool = False
    imputes: bool = False
    # A stay's hours are much alike, so a sample of the negative ones teaches nearly as much as all.
    most_negatives: int = 150_000

    def fit(self, grid: Grid, settings: Settings) -> Fit:
        """Calibration and the threshold come from patients that each of three inner models did not see."""
        grid = before_onset(grid) if self.for_bedside else grid
        sample = self.sample(grid, settings.seed)
        unseen = self._unseen(grid, sample, settings.seed)
        slope, intercept = _calibration(labels_of(grid), unseen)
        scorer = Committee(self.learn(sample, settings.seed), slope, intercept)
        details = self._alerting(grid, probability(slope * unseen + intercept))
        return Fit(
            sample.features, scorer, details | {"for_bedside": self.for_bedside, "means": sample.means}
        )

    def sample(self, grid: Grid, seed: int) -> Sample:
        present = [name for name in MEASURED if not np.isnan(grid.columns[name]).all()]
        if "heart_rate" not in present:
            raise InputError("The eligible stays have no heart rates; an hourly warning needs vital signs.")
        features = [f for f in self.features if f.variable in present or f.variable not in MEASURED]
        means, worth = _means(grid, present) if self.imputes else None, self.worth(grid)
        chance = np.where(worth < 0, min(1, self.most_negatives / max((worth < 0).sum(), 1)), worth > 0)
        kept = np.random.default_rng(seed).random(len(worth)) < chance
        blocks = [compute_hourly(piece, features, means)[kept[rows]] for rows, piece in grid.pieces()]
        weights = np.abs(worth[kept]) / chance[kept]
        return Sample(
            features, means, np.concatenate(blocks), worth[kept] > 0, weights, grid.timeline.stay[kept]
        )

    def _unseen(self, grid: Grid, sample: Sample, seed: int) -> Floats:
        """Each hour's log-odds from a model that did not see its patient."""

        def held_out(fold: tuple[np.ndarray, np.ndarray]) -> Floats:
            inner = Committee(self.learn(sample.of_stays(fold[0]), seed))
            return log_odds_of(grid.select(grid.stays[fold[1]]), inner, sample.features, sample.means)

        septic, patients = grid.stays["label"].to_numpy(), grid.stays["patient_id"].to_numpy()
        unseen, folds = np.full(len(grid.timeline), np.nan), usable_folds(septic, patients, seed, _FOLDS)
        for (_, held), log_odds in zip(folds, in_parallel(held_out, folds), strict=True):
            unseen[np.isin(grid.timeline.stay, held)] = log_odds
        if np.isnan(unseen).any():
            raise InputError("The septic stays come from too few patients to choose a threshold; add more.")
        return unseen

    def _alerting(self, grid: Grid, risks: Floats) -> dict[str, object]:
        at_risk = before_onset(grid)
        points = curve(Alerting(at_risk, bedside_risks(at_risk, risks[from_onset(grid) < 0], None)))
        comparators = comparator_figures(at_risk)
        default = default_point(points, comparators)
        threshold = default["threshold"] if self.for_bedside else best_threshold(from_onset(grid), risks)
        return {
            "threshold": threshold,
            "budget": default["episodes"],
            "curve": points,
            "comparators": comparators,
        }


def _means(grid: Grid, present: Sequence[str]) -> dict[str, float]:
    return dict.fromkeys(MEASURED, 0.0) | {name: float(np.nanmean(grid.columns[name])) for name in present}


def _calibration(labels: Mask, log_odds: Floats) -> tuple[float, float]:
    """With very few patients the fitted slope can be anything, even negative; then only the level is set."""
    if log_odds.std() > 1e-3:
        slope, intercept = calibration_line(labels, log_odds)
        if _PLAUSIBLE_SLOPES[0] < slope < _PLAUSIBLE_SLOPES[1]:
            return slope, intercept
    return 1, float(logit(labels.mean()) - log_odds.mean())
