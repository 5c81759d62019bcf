"""For the Challenge 2019's utility, clock and all. Each hour counts for what an alert would gain or lose.

A stay's hours are so alike that a learner soon knows the few septic patients by heart. So the trees cut at
random, and the networks are heavily shrunk and never see all of a patient's variables at once.
"""

import lightgbm
import numpy as np
from sklearn.neural_network import MLPClassifier

from ml.arrays import Floats
from ml.features.engine import Feature
from ml.hourly.cohort import from_onset
from ml.hourly.grid import Grid
from ml.hourly.method import HourlyMethod, Sample
from ml.hourly.signals import MEASURED
from ml.hourly.state import ORDERED, STATE, ordering
from ml.hourly.utility import gains
from ml.models.committee import Committee, LightTrees
from ml.models.network import Network, standardised
from ml.models.scorer import Scorer
from ml.working import stop_if_unwanted

_CHARTED = (*ORDERED, "ptt", "phosphate", "etco2", "sao2", "temperature", "glucose")
_FEATURES = [
    *STATE,
    *ordering(_CHARTED),
    *map(Feature, ("hours_in_icu", "hours_before_icu", "rox_index", "age_shock_index", "pulse_per_pressure")),
    *(Feature("hours_in_icu", "hours_past", hours) for hours in (3, 6, 12, 24, 36, 42, 48, 54, 60, 96)),
    *(Feature(name, "since", 400) for name in (*MEASURED, *ORDERED[:3])),
    *(Feature(name, "count") for name in (*_CHARTED, "heart_rate", "bun")),
    *(Feature(name, "rate") for name in ORDERED[:5]),
    *(Feature("blood_tests", "total", hours) for hours in (6, 24)),
]

_TREES, _LEAF = 300, 20
_NETWORKS, _UNITS, _EPOCHS, _STEPS_AN_EPOCH = 3, 64, 5, 150
_SMALLEST_BATCH = 128
_SHRINKAGE, _HIDDEN_SHARE = 0.006, 0.15


def _worth(grid: Grid) -> Floats:
    return gains(from_onset(grid))


def _trees(sample: Sample, seed: int) -> Scorer:
    leaf = sample.leaf(_LEAF)
    parameters = {
        "objective": "binary",
        "extra_trees": True,
        "num_leaves": 24,
        "max_depth": 6,
        "learning_rate": 0.04,
        "feature_fraction": 0.2,
        "bagging_fraction": 0.6,
        "bagging_freq": 1,
        "min_sum_hessian_in_leaf": leaf,
        "lambda_l2": 2.5 * leaf,
        "max_bin": 63,
        "bin_construct_sample_cnt": 20_000,
        "force_col_wise": True,
        "seed": seed,
        "num_threads": 1,
        "verbosity": -1,
    }
    rows = lightgbm.Dataset(sample.matrix, sample.labels, weight=sample.weights_per_positive)
    booster = lightgbm.train(parameters, rows, _TREES, callbacks=[lambda _: stop_if_unwanted()])
    return LightTrees(booster.model_to_string())


def _networks(sample: Sample, seed: int) -> Scorer:
    known = np.ma.masked_invalid(np.arcsinh(sample.matrix[::4], dtype=np.float64))
    centres, spreads = known.mean(axis=0).filled(0), known.std(axis=0)
    # A feature that never varied teaches nothing, so it must move nothing where it does vary.
    scales = (1 / np.ma.masked_less(spreads, 1e-3)).filled(0)
    inputs, random = standardised(sample.matrix, centres, scales), np.random.default_rng(seed)
    variables, variable_of = np.unique([f.variable for f in sample.features], return_inverse=True)
    batch = max(len(inputs) // _STEPS_AN_EPOCH + 1, min(_SMALLEST_BATCH, len(inputs)))
    weights = (sample.weights / sample.weights.mean()).astype(np.float32)

    def fitted(number: int) -> Network:
        learner = MLPClassifier(
            (_UNITS,), alpha=_SHRINKAGE * batch, batch_size=batch, random_state=seed + number
        )
        for _ in range(_EPOCHS):
            stop_if_unwanted()
            shown = random.random((len(inputs), len(variables)), np.float32) >= _HIDDEN_SHARE
            shown[:, variables == "hours_in_icu"] = True
            seen = inputs * (shown / shown.mean(axis=0)).astype(np.float32).take(variable_of, axis=1)
            learner.partial_fit(seen, sample.labels, weights, classes=[False, True])
        (inward, outward), (biases, intercept) = learner.coefs_, learner.intercepts_
        return Network(
            centres, scales, *(a.astype(float) for a in (inward, biases, outward[:, 0], intercept))
        )

    return Committee([fitted(number) for number in range(_NETWORKS)])


def _learn(sample: Sample, seed: int) -> list[Scorer]:
    return [_trees(sample, seed), _networks(sample, seed)]


METHOD = HourlyMethod(_FEATURES, _worth, _learn, most_negatives=100_000)
