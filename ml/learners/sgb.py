"""Stochastic gradient boosting on five summaries of each variable, with missing values left missing."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost

from ml.clinical.catalogue import variable
from ml.features.engine import Feature, Matrix
from ml.learners.boosting import boost
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome

SUMMARIES = ("mean", "min", "max", "variance", "range")
FACTS = ("age", "sex", "scheduled_surgical", "unscheduled_surgical")
TREES, SPLITS, RATE = 1150, 9, 0.01


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return [Feature(fact) for fact in FACTS] + [
        Feature(name, statistic, outcome.hours)
        for name in variables
        for statistic in (("max",) if variable(name).kind == "flag" else SUMMARIES)
    ]


def fit(examples: Examples, settings: Settings) -> Fit:
    trees = grow(examples, parameters(SPLITS, RATE, settings.seed), TREES)
    return Fit(examples.features, trees, {"splits": SPLITS, "rate": RATE, "trees": TREES})


def parameters(splits: int, rate: float, seed: int) -> dict[str, Any]:
    return {
        "objective": "binary:logistic",
        "grow_policy": "lossguide",
        "max_depth": 0,
        "max_leaves": splits + 1,
        "eta": rate,
        "subsample": 0.5,
        "max_bin": 48,
        "seed": seed,
        "nthread": 1,
    }


def grow(
    examples: Examples, parameters: dict[str, Any], trees: int, targets: np.ndarray | None = None
) -> BoostedTrees:
    data = xgboost.DMatrix(
        unrecorded_flags_as_no(examples), examples.labels if targets is None else targets, nthread=1
    )
    return BoostedTrees(_route_missing(boost(parameters, data, trees), examples))


def unrecorded_flags_as_no(examples: Examples) -> Matrix:
    """Many sources record only "yes". Learning from that alone would take a later "no" for a "yes"."""
    return np.where(np.isnan(examples.matrix) & _flags(examples), np.float32(0), examples.matrix)


def _flags(examples: Examples) -> np.ndarray:
    return np.array([variable(feature.variable).kind == "flag" for feature in examples.features])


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
