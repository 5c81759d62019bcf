"""The study itself: two selections and six SGB models, fitted on the training patients alone."""

from collections.abc import Callable, Sequence
from typing import Any

from ml.clinical.catalogue import variable
from ml.evaluation.report import Trial
from ml.evaluation.wording import feature_label
from ml.features.engine import Feature
from ml.learners.method import Fit, Settings
from ml.models.model import probability
from ml.study import tuned_sgb
from ml.study.inputs import StudyInputs
from ml.study.predictors import preset
from ml.study.selection import Selection
from ml.working import in_parallel

LABELS = {
    "all": "All predictors",
    "lasso": "LASSO selection",
    "importance": "SGB selection",
    "union": "Union",
    "intersection": "Intersection",
    "preset": "The paper's preset",
}


def run_study(
    trial: Trial, inputs: StudyInputs, settings: Settings, say: Callable[[str], None]
) -> dict[str, Any] | None:
    """None if the training stays have none of the study's predictors."""
    offered, test = inputs.of(trial.training), inputs.of(trial.test)
    training = offered.without_empty_columns()
    if not training.features or not len(test):
        return None
    say(f"Study: selecting among {len(training.features)} predictors by LASSO and SGB importance.")
    selection = Selection.learn(training, settings)
    lasso, importance = selection.by_lasso, selection.by_importance
    paper = preset(training.outcome.hours)
    choices = {
        "all": training.features,
        "lasso": selection.features(lasso),
        "importance": selection.features(importance),
        "union": selection.features(lasso | importance),
        "intersection": selection.features(lasso & importance),
        "preset": [feature for feature in training.features if feature in paper],
    }

    def judge(fit: Fit) -> dict[str, Any]:
        return trial.bootstrap.draws(probability(fit.scorer.log_odds(test.columns(fit.features).matrix)))

    fits, full, models = {tuple(training.features): selection.full}, judge(selection.full), []
    subsets = sorted({tuple(chosen) for chosen in choices.values() if chosen} - fits.keys(), key=len)[::-1]
    say(f"Study: tuning SGB on {len(subsets)} selections of predictors.")
    tuned = in_parallel(lambda chosen: tuned_sgb.fit(training.columns(list(chosen)), settings), subsets)
    fits.update(zip(subsets, tuned, strict=True))
    for key, chosen in choices.items():
        model: dict[str, Any] = {"key": key, "label": LABELS[key], "predictors": len(chosen), "metrics": None}
        if chosen:
            draws = judge(fits[tuple(chosen)])
            model |= {
                "tuning": fits[tuple(chosen)].details,
                "metrics": trial.bootstrap.estimates(draws),
                "auroc_minus_all": trial.bootstrap.estimate(draws["auroc"] - full["auroc"]),
            }
        models.append(model)
    return {
        "billed_stays": inputs.billed_stays(trial.examples),
        "models": models,
        "penalty": selection.penalty,
        "predictors": _predictors(selection, paper, training.outcome.hours),
        "lacking": _lacking(offered.features, training.features),
        "preset_lacking": _lacking(paper, training.features),
    }


def _predictors(selection: Selection, paper: Sequence[Feature], hours: int) -> list[dict[str, Any]]:
    rows = [
        {
            "name": feature.name,
            "label": feature_label(feature, hours),
            "importance": selection.importance[column],
            "coefficient": selection.coefficients[column],
            "by_importance": selection.by_importance[column],
            "by_lasso": selection.by_lasso[column],
            "in_preset": feature in paper,
        }
        for column, feature in enumerate(selection.full.features)
    ]
    return sorted(rows, key=lambda row: -row["importance"])


def _lacking(wanted: Sequence[Feature], present: Sequence[Feature]) -> list[str]:
    names = {feature.variable for feature in present}
    return list(dict.fromkeys(variable(f.variable).label for f in wanted if f.variable not in names))
