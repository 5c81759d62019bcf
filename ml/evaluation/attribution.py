"""What drives a model's risks, as SHAP values pooled over groups of stays: no one patient's value is kept."""

from typing import Any

import numpy as np

from ml.clinical.catalogue import variable
from ml.evaluation.calibration import quantile_groups
from ml.evaluation.metrics import SMALLEST_GROUP
from ml.evaluation.wording import feature_label, feature_unit, levels
from ml.features.engine import Feature
from ml.models.examples import Examples
from ml.models.model import RiskModel
from ml.models.requirements import columns_by_variable

_STAYS_EXPLAINED = 1000
_FEATURES_SHOWN = 12
_GROUPS = 20


def attribution(model: RiskModel, test: Examples, seed: int) -> dict[str, Any] | None:
    """None if the stays are too few to pool, or the model gives them all the same risk."""
    if len(test) < SMALLEST_GROUP:
        return None
    sample = np.random.default_rng(seed).permutation(len(test))[:_STAYS_EXPLAINED]
    matrix = test.rows(sample).columns(model.features).matrix
    effects = model.scorer.contributions(matrix)[:, :-1]
    # A table's points count from zero; centring makes them, like SHAP values, relative to the average stay.
    effects = effects - effects.mean(axis=0)
    sizes = np.abs(effects).mean(axis=0)
    by_variable = {
        name: np.abs(effects[:, columns].sum(axis=1)).mean()
        for name, columns in columns_by_variable(model.features).items()
    }
    total = sum(by_variable.values())
    if total < 1e-9:
        return None
    hours = test.outcome.hours if test.outcome.is_landmark else None
    return {
        "stays": len(matrix),
        "importance": [
            {"variable": name, "label": variable(name).label, "share": 100 * size / total}
            for name, size in sorted(by_variable.items(), key=lambda item: -item[1])
            if size > 1e-9
        ],
        "features": [
            _dependence(model.features[column], hours, matrix[:, column], effects[:, column])
            for column in np.argsort(-sizes)[:_FEATURES_SHOWN]
            if sizes[column] > 1e-9
        ],
    }


def _dependence(
    feature: Feature, hours: int | None, values: np.ndarray, effects: np.ndarray
) -> dict[str, Any]:
    missing = np.isnan(values)
    known, known_effects = values[~missing], effects[~missing]
    distinct, group = np.unique(known, return_inverse=True)
    if len(distinct) > min(_GROUPS, max(len(known) // SMALLEST_GROUP, 2)):
        group = quantile_groups(known, min(_GROUPS, len(known) // SMALLEST_GROUP))
    return {
        "name": feature.name,
        "label": feature_label(feature, hours),
        "unit": feature_unit(feature),
        "levels": levels(feature),
        "groups": [
            {"value": np.median(known[group == number]), **_spread(known_effects[group == number])}
            for number in np.flatnonzero(np.bincount(group) >= SMALLEST_GROUP)
        ],
        "missing": _spread(effects[missing]) if missing.sum() >= SMALLEST_GROUP else None,
    }


def _spread(effects: np.ndarray) -> dict[str, float]:
    low, median, high = np.percentile(effects, [10, 50, 90])
    return {"stays": len(effects), "low": low, "effect": median, "high": high}
