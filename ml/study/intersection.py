"""A method: SGB on the study's predictors that both LASSO and SGB importance choose."""

from ml.errors import InputError
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.study import tuned_sgb
from ml.study.all_predictors import features
from ml.study.selection import Selection

__all__ = ["features", "fit"]


def fit(examples: Examples, settings: Settings) -> Fit:
    selection = Selection.learn(examples, settings)
    chosen = selection.features(selection.by_lasso & selection.by_importance)
    if not chosen:
        raise InputError(
            f"LASSO and SGB agree on no predictor in these {len(examples):,} stays; "
            "use more stays, or the method study-preset."
        )
    return tuned_sgb.fit(examples.columns(chosen), settings)
