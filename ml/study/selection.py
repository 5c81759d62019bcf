"""The study's two ways of choosing predictors. Both see only the examples they are given."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature, Matrix
from ml.learners import sgb
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.study import tuned_sgb

_FOLDS = 5
_IMPORTANCE_KEPT = 75
# From the penalty that leaves no predictor down to a hundredth of it.
_PENALTY_SHARES = np.geomspace(1, 0.01, 20)


@dataclass(frozen=True)
class Selection:
    # SGB on every predictor, whose features the arrays follow.
    full: Fit
    importance: np.ndarray
    # Per standard deviation; 0 for a predictor that LASSO drops.
    coefficients: np.ndarray
    penalty: float | None

    @classmethod
    def learn(cls, examples: Examples, settings: Settings) -> Self:
        full = tuned_sgb.fit(examples, settings)
        return cls(full, tuned_sgb.relative_importance(full), *lasso(examples, settings.seed))

    @property
    def by_lasso(self) -> np.ndarray:
        return self.coefficients != 0

    @property
    def by_importance(self) -> np.ndarray:
        """The fewest predictors that together hold three quarters of the importance."""
        order = np.argsort(-self.importance, kind="stable")
        ahead = (self.importance[order].cumsum() - self.importance[order])[np.argsort(order)]
        return (ahead < _IMPORTANCE_KEPT) & (self.importance > 0)

    def features(self, chosen: np.ndarray) -> list[Feature]:
        return [self.full.features[column] for column in np.flatnonzero(chosen).tolist()]


def lasso(examples: Examples, seed: int) -> tuple[np.ndarray, float | None]:
    """Coefficients at the largest λ within a standard error of the best cross-validated loss, and that λ."""
    matrix, labels = sgb.unrecorded_flags_as_no(examples), examples.labels
    [standard] = _standardised(matrix)
    penalties = _PENALTY_SHARES * np.abs(standard.T @ (labels - labels.mean())).max() / len(labels)
    folds = usable_folds(labels, examples.patients, seed, _FOLDS)
    if len(folds) < 2 or not penalties[0]:
        return np.zeros(matrix.shape[1]), None

    losses = np.empty((len(folds), len(penalties)))
    for fold, (fitted, judged) in enumerate(folds):
        seen, unseen = _standardised(matrix[fitted], matrix[judged])
        for step, penalty in enumerate(penalties):
            risks = _fit_lasso(seen, labels[fitted], penalty).predict_proba(unseen)
            losses[fold, step] = log_loss(labels[judged], risks, labels=[0, 1])
    mean, error = losses.mean(axis=0), losses.std(axis=0, ddof=1) / np.sqrt(len(folds))
    penalty = penalties[np.argmax(mean <= (mean + error)[mean.argmin()])]
    return _fit_lasso(standard, labels, penalty).coef_[0], float(penalty)


def _standardised(fitted: Matrix, *others: Matrix) -> list[np.ndarray]:
    steps = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(fitted)
    return [steps.transform(matrix).astype(float) for matrix in (fitted, *others)]


def _fit_lasso(matrix: np.ndarray, labels: np.ndarray, penalty: float) -> LogisticRegression:
    # liblinear penalises the intercept too; scaling it up makes that negligible.
    return LogisticRegression(
        C=1 / (penalty * len(labels)), l1_ratio=1, solver="liblinear", intercept_scaling=100, random_state=0
    ).fit(matrix, labels)
