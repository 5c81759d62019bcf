"""Stochastic gradient boosting with its splits, rate and number of trees chosen by cross-validation."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xgboost
from xgboost.callback import EarlyStopping, TrainingCallback

from ml.evaluation.splits import usable_folds
from ml.learners import sgb
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.working import stop_if_unwanted

SPLITS = (2, 5, 9)
RATES = (0.08, 0.025)
_FOLDS = 3
_MOST_TREES = 3000
# Patience is this much learning, so that slow and fast rates get the same chance to improve.
_PATIENCE = 1.5
_LEAST_GAIN = 5e-4


@dataclass(frozen=True)
class Tuning:
    splits: int
    rate: float
    trees: int
    # Cross-validated; None if the stays were too few for that.
    log_loss: float | None


class _Stoppable(TrainingCallback):
    def after_iteration(self, *_: Any, **__: Any) -> bool:
        stop_if_unwanted()
        return False


def fit(examples: Examples, settings: Settings) -> Fit:
    tuning = _tune(examples, settings.seed)
    trees = sgb.grow(examples, _parameters(examples, tuning.splits, tuning.rate, settings.seed), tuning.trees)
    return Fit(examples.features, trees, asdict(tuning))


def relative_importance(fit: Fit) -> np.ndarray:
    """Each feature's share of the improvement from all splits, summing to 100 (or 0, with no split)."""
    assert isinstance(fit.scorer, BoostedTrees)
    gains = fit.scorer.booster.get_score(importance_type="total_gain")
    gain = np.array([gains.get(f"f{column}", 0) for column in range(len(fit.features))], float)
    return 100 * gain / (gain.sum() or 1)


def _parameters(examples: Examples, splits: int, rate: float, seed: int) -> dict[str, Any]:
    return sgb.parameters(splits, rate, seed) | {
        "colsample_bytree": 0.3 if len(examples.features) > 40 else 0.6,
        "min_child_weight": min(5, len(examples) / 100),
        "lambda": 5,
    }


def _tune(examples: Examples, seed: int) -> Tuning:
    """The size of tree at the fastest rate, then the rate for that size; early stopping counts the trees."""
    folds = usable_folds(examples.labels, examples.patients, seed, _FOLDS)
    if not folds:
        return Tuning(SPLITS[0], RATES[-1], trees=20, log_loss=None)
    data = xgboost.DMatrix(sgb.unrecorded_flags_as_no(examples), examples.labels, nthread=1)

    def attempt(splits: int, rate: float) -> tuple[float, int, float, int]:
        history = xgboost.cv(
            _parameters(examples, splits, rate, seed),
            data,
            _MOST_TREES,
            folds=folds,
            callbacks=[EarlyStopping(rounds=round(_PATIENCE / rate), min_delta=_LEAST_GAIN), _Stoppable()],
            as_pandas=False,
        )
        losses = np.array(history["test-logloss-mean"])
        return float(losses.min()), splits, rate, int(losses.argmin()) + 1

    best = min(attempt(splits, RATES[0]) for splits in SPLITS)
    loss, splits, rate, trees = min(best, *(attempt(best[1], rate) for rate in RATES[1:]))
    return Tuning(splits, rate, trees, loss)
