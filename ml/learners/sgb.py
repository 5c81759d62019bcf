"""Stochastic gradient boosting on five summaries of each variable, with missing values left missing."""

from collections.abc import Sequence

from xgboost import XGBClassifier

from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome

SUMMARIES = ("mean", "min", "max", "variance", "range")
FACTS = ("age", "sex", "scheduled_surgical", "unscheduled_surgical")
TREES, SPLITS, RATE, ROW_SHARE = 1150, 9, 0.01, 0.5


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return [Feature(fact) for fact in FACTS] + [
        Feature(name, statistic, outcome.hours)
        for name in variables
        for statistic in (("max",) if variable(name).kind == "flag" else SUMMARIES)
    ]


def fit(examples: Examples, settings: Settings) -> Fit:
    learner = XGBClassifier(
        n_estimators=TREES,
        max_leaves=SPLITS + 1,
        max_depth=0,
        grow_policy="lossguide",
        learning_rate=RATE,
        subsample=ROW_SHARE,
        random_state=settings.seed,
        n_jobs=1,
    )
    return Fit(examples.features, BoostedTrees(learner.fit(examples.matrix, examples.labels).get_booster()))
