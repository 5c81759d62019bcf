"""The strongest calibrated, explainable model."""

from collections.abc import Sequence

from xgboost import XGBClassifier

from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome

_STATISTICS = {"reading": ("min", "max", "last"), "amount": ("total",), "state": ("last",), "flag": ("max",)}


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return [Feature("age"), Feature("sex")] + [
        Feature(name, statistic, outcome.hours)
        for name in variables
        for statistic in _STATISTICS[variable(name).kind]
        if name != "respiratory_rate"
    ]


def fit(examples: Examples, settings: Settings) -> Fit:
    learner = XGBClassifier(
        n_estimators=250,
        max_depth=3,
        learning_rate=0.03,
        subsample=0.6,
        colsample_bytree=0.3,
        max_bin=32,
        random_state=settings.seed,
        n_jobs=1,
    )
    return Fit(examples.features, BoostedTrees(learner.fit(examples.matrix, examples.labels).get_booster()))
