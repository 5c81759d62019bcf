"""Judging a finished model on a dataset, leaving out every patient it learned from."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ml.errors import InputError
from ml.evaluation.metrics import summary
from ml.models.examples import Examples, gather_examples
from ml.models.model import RiskModel
from ml.records import Records


def is_unseen(model: RiskModel, examples: Examples) -> np.ndarray:
    """Which stays are of patients that the model did not learn from."""
    seen = pl.col("fingerprint").is_in(list(model.trained_on)).any().over("patient_id")
    return examples.stays.select(~seen).to_series().to_numpy()


def unseen_by(model: RiskModel, examples: Examples) -> np.ndarray:
    """The same, where there must be some."""
    unseen = is_unseen(model, examples)
    if not unseen.any():
        raise InputError(
            f"The model was trained on all {len(examples):,} of these stays; use other patients."
        )
    return unseen


def validate(model: RiskModel, parts: Iterable[Records]) -> dict[str, float]:
    if model.target.is_hourly:
        from ml.hourly.training import validate_hourly

        return validate_hourly(model, parts)
    examples = gather_examples(model.target, parts, lambda _: model.features)
    unseen = examples.rows(unseen_by(model, examples))
    risks = model.risks(unseen.columns(model.features).matrix)
    known = ~np.isnan(risks)
    labels = unseen.labels[known]
    if len(set(labels)) < 2:
        raise InputError(
            f"{labels.sum()} of the {len(labels)} stays that can be scored had the outcome; "
            "evaluation needs some with it and some without."
        )
    return summary(labels, risks[known]) | {
        "trained_on_left_out": len(examples) - len(unseen),
        "unscored": int((~known).sum()),
        "not_eligible": sum(examples.excluded.values()),
    }
