"""What a table gives up for being a table: other learners on the same variables and patients."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import QuantileTransformer

from ml.arrays import Floats
from ml.evaluation.bootstrap import Bootstrap, Draws
from ml.evaluation.classic import ClassicScores
from ml.evaluation.splits import usable_folds
from ml.models.examples import Examples
from ml.tables.limits import VARIABLE_SETS
from ml.tables.ranking_svm import RankingSVM

_FOLDS = 3
_PENALTIES = np.logspace(-3, 1, 5)
_LANDMARKS = 300
_QUANTILES = 100


def _learners(training: Examples, seed: int) -> dict[str, list[BaseEstimator]]:
    folds = usable_folds(training.labels, training.patients, seed, _FOLDS)
    stays, width = training.matrix.shape

    def logistic(penalties: Floats) -> LogisticRegression:
        return LogisticRegressionCV(
            Cs=penalties,
            l1_ratios=[0],
            cv=folds,
            scoring="neg_log_loss",
            solver="newton-cholesky",
            use_legacy_attributes=False,
        )

    kernel = Nystroem(gamma=0.25 / width, n_components=min(_LANDMARKS, stays // 4 + 1), random_state=seed)
    return {
        "Linear logistic regression": [logistic(_PENALTIES)],
        "Kernel logistic regression": [kernel, logistic(_PENALTIES * 100)],
        "Ranking SVM with Platt scaling": [
            CalibratedClassifierCV(RankingSVM(random_state=seed), method="sigmoid", cv=folds, ensemble=False)
        ],
    }


def _preparation(stays: int, seed: int) -> Pipeline:
    normal = QuantileTransformer(
        n_quantiles=min(_QUANTILES, stays), output_distribution="normal", random_state=seed
    )
    return make_pipeline(SimpleImputer(strategy="median", add_indicator=True), normal)


def rivals(
    training: Examples,
    test: Examples,
    classic: ClassicScores,
    variable_set: str,
    bootstrap: Bootstrap,
    seed: int,
) -> list[dict[str, Any]]:
    """AUROC and Brier score on the test stays, for learners fitted on the training stays."""

    def row(label: str, draws: dict[str, Draws], lacking: list[str]) -> dict[str, Any]:
        return {"label": label, "lacking": lacking, "metrics": bootstrap.estimates(draws)}

    wanted = [variable_set] if variable_set else VARIABLE_SETS
    rows = [
        row(score.label, bootstrap.draws(score.risks, score.totals), score.lacking)
        for score in classic.recalibrated(training, test)
        if score.key in wanted and score.risks is not None
    ]
    preparation = _preparation(len(training), seed).fit(training.matrix)
    # The transform sends both ends, and so both values of a flag, to ±5, which would swamp the rest.
    seen, unseen = (preparation.transform(e.matrix).clip(-2.5, 2.5).astype(float) for e in (training, test))
    for label, steps in _learners(training, seed).items():
        risks = make_pipeline(*steps).fit(seen, training.labels).predict_proba(unseen)[:, 1]
        rows.append(row(label, bootstrap.draws(risks), []))
    return rows
