from dataclasses import dataclass
from importlib import import_module
from typing import cast

from ml.errors import InputError
from ml.learners.method import ForOtherHospitals, Method, Settings
from ml.outcomes.outcome import Outcome


@dataclass(frozen=True)
class Entry:
    label: str
    # Imported on use, so that pages can list methods without loading their libraries.
    module: str


# These add the sepsis study to the report, whatever the outcome.
STUDY_METHODS = {
    "study": Entry("Sepsis study: all its predictors", "ml.study.all_predictors"),
    "study-intersection": Entry(
        "Sepsis study: the predictors both selections choose", "ml.study.intersection"
    ),
    "study-preset": Entry("Sepsis study: the paper's 18 predictors", "ml.study.preset"),
}

METHODS = {
    "best": Entry("Strongest calibrated, explainable model", "ml.learners.best"),
    "sgb": Entry("Stochastic gradient boosting", "ml.learners.sgb"),
    "score-table": Entry("Score table", "ml.tables.score_table"),
    "logit-omp": Entry("Score table by LogitOMP-SS", "ml.tables.logit_omp"),
    **STUDY_METHODS,
}

HOURLY_METHODS = {
    "best": Entry(METHODS["best"].label, "ml.hourly.best:METHOD"),
    "challenge": Entry("Sepsis onset: for the Challenge 2019's utility", "ml.hourly.challenge:METHOD"),
    "easy-ensemble": Entry("Sepsis onset: EasyEnsemble of XGBoost", "ml.hourly.easy_ensemble:XGBOOST"),
    "easy-ensemble-forest": Entry("Sepsis onset: EasyEnsemble of forests", "ml.hourly.easy_ensemble:FOREST"),
    "easy-ensemble-lightgbm": Entry(
        "Sepsis onset: EasyEnsemble of LightGBM", "ml.hourly.easy_ensemble:LIGHTGBM"
    ),
}
ALL_METHODS = METHODS | HOURLY_METHODS
_FOR_OTHER_HOSPITALS = {"best": "ml.learners.portable"}


def find_method(settings: Settings, outcome: Outcome) -> Method:
    if (name := settings.method) not in METHODS:
        raise InputError(f"There is no method '{name}'; choose from {', '.join(METHODS)}.")
    stand_ins = _FOR_OTHER_HOSPITALS if isinstance(settings, ForOtherHospitals) else {}
    module = {**stand_ins, **outcome.own_methods}.get(name, METHODS[name].module)
    return cast(Method, import_module(module))
