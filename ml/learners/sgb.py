"""Stochastic gradient boosting on five summaries of each variable, with missing values left missing."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xgboost
from xgboost.callback import EarlyStopping

from ml.clinical.catalogue import variable
from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature, Matrix
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome

SUMMARIES = ("mean", "min", "max", "variance", "range")
FACTS = ("age", "sex", "scheduled_surgical", "unscheduled_surgical")
SPLITS = (2, 5, 9)
RATES = (0.08, 0.025)
_FOLDS = 3
_MOST_TREES = 3000
# Patience is this much learning, so that slow and fast rates get the same chance to improve.
_PATIENCE = 1.5
_LEAST_GAIN = 5e-4
_BINS = 48


@dataclass(frozen=True)
class Tuning:
    splits: int
    rate: float
    trees: int
    # Cross-validated; None if the stays were too few for that.
    log_loss: float | None


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return [Feature(fact) for fact in FACTS] + [
        Feature(name, statistic, outcome.hours)
        for name in variables
        for statistic in (("max",) if variable(name).kind == "flag" else SUMMARIES)
    ]


def fit(examples: Examples, settings: Settings) -> Fit:
    data = xgboost.DMatrix(unrecorded_flags_as_no(examples), examples.labels, nthread=1)
    tuning = _tune(examples, data, settings.seed)
    booster = xgboost.train(
        _parameters(examples, tuning.splits, tuning.rate, settings.seed), data, tuning.trees
    )
    return Fit(examples.features, BoostedTrees(_route_missing(booster, examples)), asdict(tuning))


def relative_importance(fit: Fit) -> np.ndarray:
    """Each feature's share of the improvement from all splits, summing to 100 (or 0, with no split)."""
    assert isinstance(fit.scorer, BoostedTrees)
    gains = fit.scorer.booster.get_score(importance_type="total_gain")
    gain = np.array([gains.get(f"f{column}", 0) for column in range(len(fit.features))], float)
    return 100 * gain / (gain.sum() or 1)


def unrecorded_flags_as_no(examples: Examples) -> Matrix:
    """Many sources record only "yes". Learning from that alone would take a later "no" for a "yes"."""
    return np.where(np.isnan(examples.matrix) & _flags(examples), np.float32(0), examples.matrix)


def _flags(examples: Examples) -> np.ndarray:
    return np.array([variable(feature.variable).kind == "flag" for feature in examples.features])


def _parameters(examples: Examples, splits: int, rate: float, seed: int) -> dict[str, Any]:
    return {
        "objective": "binary:logistic",
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": splits + 1,
        "eta": rate,
        "subsample": 0.5,
        "colsample_bytree": 0.3 if len(examples.features) > 40 else 0.6,
        "min_child_weight": min(5, len(examples) / 100),
        "lambda": 5,
        "max_bin": _BINS,
        "seed": seed,
        "nthread": 1,
    }


def _tune(examples: Examples, data: xgboost.DMatrix, seed: int) -> Tuning:
    """The size of tree at the fastest rate, then the rate for that size; early stopping counts the trees."""
    folds = usable_folds(examples.labels, examples.patients, seed, _FOLDS)
    if not folds:
        return Tuning(SPLITS[0], RATES[-1], trees=20, log_loss=None)

    def attempt(splits: int, rate: float) -> tuple[float, int, float, int]:
        history = xgboost.cv(
            _parameters(examples, splits, rate, seed),
            data,
            _MOST_TREES,
            folds=folds,
            callbacks=[EarlyStopping(rounds=round(_PATIENCE / rate), min_delta=_LEAST_GAIN)],
            as_pandas=False,
        )
        losses = np.array(history["test-logloss-mean"])
        return float(losses.min()), splits, rate, int(losses.argmin()) + 1

    best = min(attempt(splits, RATES[0]) for splits in SPLITS)
    loss, splits, rate, trees = min(best, *(attempt(best[1], rate) for rate in RATES[1:]))
    return Tuning(splits, rate, trees, loss)


def _route_missing(booster: xgboost.Booster, examples: Examples) -> xgboost.Booster:
    """Where training saw no missing value, XGBoost's route for one is arbitrary.

    Send an unrecorded flag with "no", and anything else with the majority.
    """
    is_flag, has_gaps = _flags(examples), np.isnan(examples.matrix).sum(axis=0) > 0
    model = json.loads(booster.save_raw("json"))
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        weight = tree["sum_hessian"]
        splits = zip(tree["split_indices"], tree["left_children"], tree["right_children"], strict=True)
        for node, (column, left, right) in enumerate(splits):
            if left >= 0 and (is_flag[column] or not has_gaps[column]):
                tree["default_left"][node] = int(is_flag[column] or weight[left] >= weight[right])
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(model).encode()))
