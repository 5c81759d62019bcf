"""From a recipe to a scikit-learn pipeline, and from its scores to calibrated risks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from imblearn import FunctionSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from scipy.special import logit
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from ml.arrays import Floats
from ml.discharge.recalibration import recalibration
from ml.discharge.recipes import Recipe
from ml.discharge.toolkit.balancing import Weighted, smote_and_undersample
from ml.discharge.toolkit.preparation import Binned, Decorrelated
from ml.discharge.toolkit.similar import PerCluster, SimilarBags
from ml.evaluation.splits import usable_folds
from ml.features.engine import Matrix
from ml.models.examples import Examples
from ml.models.model import probability

_INNER_FOLDS = 3
_ASYMMETRY = 4
# A forest can say exactly 0, which has no log-odds.
_SUREST = 0.005


def boosted_trees(seed: int, trees: int = 200, depth: int = 3) -> XGBClassifier:
    return XGBClassifier(
        n_estimators=trees,
        max_depth=depth,
        learning_rate=0.03,
        subsample=0.8,
        colsample_bytree=0.3,
        max_bin=64,
        n_jobs=1,
        random_state=seed,
    )


def _adaboost(seed: int, stumps: int = 50) -> AdaBoostClassifier:
    stump = DecisionTreeClassifier(max_depth=1, max_features=0.3)
    return AdaBoostClassifier(stump, n_estimators=stumps, learning_rate=0.5, random_state=seed)


_LEARNERS: dict[str, Callable[[int], Any]] = {
    "xgboost": boosted_trees,
    "adaboost": _adaboost,
    "asymmetric-adaboost": lambda seed: Weighted(_adaboost(seed), _ASYMMETRY),
    "random-forest": lambda seed: RandomForestClassifier(150, min_samples_leaf=5, random_state=seed),
    "bagging": lambda seed: BaggingClassifier(
        DecisionTreeClassifier(min_samples_leaf=10), 40, max_features=0.3, random_state=seed
    ),
    # Inside a pipeline AdaBoost is given the rows drawn, rather than zero weights, which it takes logs of.
    "bagged-adaboost": lambda seed: BaggingClassifier(
        make_pipeline(_adaboost(seed, stumps=20)), 8, random_state=seed
    ),
    "logistic": lambda seed: LogisticRegression(C=0.005),
}
_VALUES: dict[str | None, Callable[[], Any]] = {
    "binarise": lambda: Binned(2),
    "discretise": lambda: Binned(5),
    "smooth": lambda: Binned(10, smooth=True),
}
_MISSING: dict[str, Callable[[], Any]] = {
    "median": lambda: SimpleImputer(strategy="median"),
    "knn": KNNImputer,
}


def assemble(recipe: Recipe, examples: Examples, seed: int) -> Pipeline:
    """An unfitted pipeline. It is for these examples alone, because a stack splits them by patient."""
    steps = [Decorrelated(recipe.correlation)] if recipe.correlation else []
    steps += [_VALUES[recipe.values]()] if recipe.values else []
    # Imputing from neighbours, SMOTE and the ridge all need the columns on one scale.
    steps += [StandardScaler()]
    steps += [_MISSING[recipe.missing]()] if recipe.missing in _MISSING else []
    return make_pipeline(*steps, _model(recipe, examples, seed))


def _model(recipe: Recipe, examples: Examples, seed: int) -> Any:
    # Balancing sits inside the ensembles, so that a stack never judges its learners on made-up patients.
    learners = [(name, _balanced(_LEARNERS[name](seed), recipe.balance, seed)) for name in recipe.learners]
    match recipe.ensemble:
        case "similar-bags":
            return SimilarBags(learners[0][1], seed=seed)
        case "clusters":
            return PerCluster(learners[0][1], seed=seed)
        case "stack-linear":
            judge = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
        case "stack-boosted":
            judge = boosted_trees(seed, trees=100, depth=1)
        case _:
            return learners[0][1]
    folds = usable_folds(examples.labels, examples.patients, seed, _INNER_FOLDS)
    return StackingClassifier(learners, judge, cv=folds, stack_method="predict_proba")


def _balanced(learner: Any, balance: str | None, seed: int) -> Any:
    if balance == "smote":
        return make_sampling_pipeline(
            FunctionSampler(func=smote_and_undersample, kw_args={"seed": seed}), learner
        )
    return Weighted(learner) if balance == "weights" else learner


def risks_by(recipe: Recipe, training: Examples, matrix: Matrix, seed: int) -> Floats:
    """Risks for `matrix` at the true rate. Every step learns from `training` alone."""

    def scores(fitted: Examples, rows: Matrix) -> Floats:
        varies = np.fmin.reduce(fitted.matrix) < np.fmax.reduce(fitted.matrix)
        pipeline = assemble(recipe, fitted, seed).fit(fitted.matrix[:, varies], fitted.labels)
        return logit(pipeline.predict_proba(rows[:, varies])[:, 1].astype(float).clip(_SUREST, 1 - _SUREST))

    unseen = np.empty(len(training))
    for fitted, judged in usable_folds(training.labels, training.patients, seed, _INNER_FOLDS):
        unseen[judged] = scores(training.rows(fitted), training.matrix[judged])
    slope, intercept = recalibration(unseen, training.labels)
    return probability(slope * scores(training, matrix) + intercept)
