"""The report that every model gets: plain JSON about groups of stays, with None for what is unavailable."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from ml.evaluation import cohort
from ml.evaluation.attribution import attribution
from ml.evaluation.bootstrap import RESAMPLES, Bootstrap, Draws
from ml.evaluation.calibration import calibration
from ml.evaluation.cautions import cautions, is_too_small
from ml.evaluation.classic import ClassicScore, ClassicScores
from ml.evaluation.curves import curves, net_benefit
from ml.evaluation.metrics import FEWEST_TO_ESTIMATE, SMALLEST_GROUP, rarer_count, summary
from ml.models.examples import Examples
from ml.models.model import RiskModel

_FEWEST_IN_A_SUBGROUP = 10


class Trial:
    """A model fitted on the training patients, facing the held-out stays that it can score."""

    def __init__(self, examples: Examples, held_out: np.ndarray, model: RiskModel, seed: int) -> None:
        self.examples, self.held_out, self.model, self.seed = examples, held_out, model, seed
        risks = model.risks(examples.columns(model.features).matrix[held_out])
        self.scored = np.flatnonzero(held_out)[~np.isnan(risks)]
        self.risks = risks[~np.isnan(risks)]
        self.training, self.test = examples.rows(~held_out), examples.rows(self.scored)
        self.bootstrap = Bootstrap.of_patients(self.test.labels, self.test.patients, seed)


def report(trial: Trial, classic: ClassicScores) -> dict[str, Any]:
    examples, labels, risks = trial.examples, trial.test.labels, trial.risks
    unscored = int(trial.held_out.sum()) - len(labels)
    draws = trial.bootstrap.draws(risks)
    scores = classic.recalibrated(trial.training, trial.test)
    can_draw = rarer_count(labels) >= FEWEST_TO_ESTIMATE
    return {
        "outcome": asdict(examples.outcome),
        "too_small": is_too_small(labels),
        "cautions": cautions(examples, labels, unscored),
        "cohort": cohort.describe(examples),
        "split": {
            "training": cohort.size(trial.training.stays),
            "held_out": cohort.size(examples.stays.filter(trial.held_out)),
            "unscored": unscored,
            "resamples": RESAMPLES,
        },
        "performance": summary(labels, risks),
        "metrics": trial.bootstrap.estimates(draws),
        "scores": [_against(score, draws, trial.bootstrap) for score in scores],
        "curves": _curves(labels, risks, scores) if can_draw else None,
        "calibration": calibration(labels, risks) if can_draw else None,
        "attribution": attribution(trial.model, trial.test, trial.seed),
        "subgroups": _subgroups(trial),
    }


def plain(value: Any) -> Any:
    """As JSON holds it: lists for arrays, six significant figures, and None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value


def _against(score: ClassicScore, model: dict[str, Draws], bootstrap: Bootstrap) -> dict[str, Any]:
    entry = {"key": score.key, "label": score.label, "lacking": score.lacking}
    if score.risks is None:
        return entry | {"metrics": None, "model_minus_score": None}
    draws = bootstrap.draws(score.risks, score.totals)
    return entry | {
        "metrics": bootstrap.estimates(draws),
        "model_minus_score": bootstrap.estimates({metric: model[metric] - draws[metric] for metric in draws}),
    }


def _curves(labels: np.ndarray, risks: np.ndarray, scores: Sequence[ClassicScore]) -> dict[str, Any]:
    return {
        "model": curves(labels, risks, risks),
        "scores": {s.key: curves(labels, s.risks, s.totals) for s in scores if s.risks is not None},
        "act_on_all": net_benefit(labels, np.ones(len(labels))),
    }


def _subgroups(trial: Trial) -> list[dict[str, Any]]:
    # Grouped over the whole cohort, so that units are named as in its description.
    groupings = cohort.groupings(trial.examples.stays)[trial.scored]
    ages = trial.test.stays["age"]
    breakdowns = []
    for groups in groupings:
        in_order = pl.DataFrame([groups, ages]).sort(
            "age" if groups.name == "Age" else groups.name, nulls_last=True
        )
        names = in_order[groups.name].unique(maintain_order=True)
        rows = [{"name": name, **_subgroup(trial, (groups == name).to_numpy())} for name in names]
        breakdowns.append({"by": groups.name, "groups": rows})
    return breakdowns


def _subgroup(trial: Trial, members: np.ndarray) -> dict[str, Any]:
    if members.sum() < SMALLEST_GROUP:
        return {"stays": members.sum(), "events": None, "expected": None, "metrics": None}
    bootstrap, risks = trial.bootstrap.only(members), trial.risks[members]
    is_enough = rarer_count(bootstrap.labels) >= _FEWEST_IN_A_SUBGROUP
    return {
        "stays": members.sum(),
        "events": bootstrap.labels.sum(),
        "expected": risks.sum(),
        "metrics": bootstrap.estimates(bootstrap.draws(risks)) if is_enough else None,
    }
