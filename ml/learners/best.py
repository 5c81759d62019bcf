"""The strongest calibrated, explainable model: a constrained blend, plus free trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature
from ml.learners import sgb
from ml.learners.blend import BlendLearner
from ml.learners.logistic import BoundedLogistic
from ml.learners.method import Fit, Settings
from ml.learners.shapes import is_bedside, is_lab
from ml.learners.unmeasured import charge_for_unmeasured
from ml.models.blend import Blend
from ml.models.committee import Committee
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.mortality import HospitalDeath
from ml.outcomes.outcome import Outcome
from ml.tables.inputs import FACTS, may_use, usable

# It exists only where FiO2 is charted, so charting room air would change the risk.
_LOCAL_ONLY = ("pf_ratio",)
_LOCAL_STATISTICS = {
    "pf_ratio": ("min", "max", "mean", "last"),
    "fio2": ("mean", "min", "first"),
    "urine_output": ("mean", "max", "variance", "slope"),
    "weight": ("last", "change"),
}
_FREE_TREES = 350
_FOLDS = 5
# The calibration slope is drawn towards 1 with a spread of a half, which matters only for a few events.
_SLOPE_PENALTY, _LOWEST_SLOPE = 4, 0.1
# Grades trade a little bias for less noise, so they fade once deaths are plentiful.
_ENOUGH_EVENTS = 1500


@dataclass(frozen=True)
class ForOtherHospitals(Settings):
    """For a model that will meet other habits of ordering tests, where absence says nothing of health."""


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    names = [n for n in variables if may_use(n) or variable(n).group == "body"]
    facts = [Feature(fact) for fact in (*FACTS, "sex")]
    portable = [f for name in names if name not in _LOCAL_ONLY for f in _summaries(name, outcome.hours)]
    return facts + portable + [f for name in names for f in _local_summaries(name, outcome.hours)]


def _summaries(name: str, hours: float) -> list[Feature]:
    """None of these counts or times the entries."""
    entry, quarter = variable(name), hours / 4
    if entry.kind == "amount":
        spans = [(hours, 0), (hours / 2, 0), (quarter, 0), (hours, hours - quarter)]
        return [Feature(name, "total", *span) for span in spans]
    if is_bedside(entry):
        whole = [(statistic, hours, 0) for statistic in ("mean", "min", "max", "last", "variance", "slope")]
        ends = [("mean", quarter, 0), ("mean", hours, hours - quarter)]
        return [Feature(name, kind, span, ending, hourly=True) for kind, span, ending in whole + ends]
    if entry.group == "body":
        return [Feature(name, "first", hours)]
    # A state's lowest or first value would depend on whether "none" is charted.
    statistics = ("max", "last") if entry.holds else ("first", "last", "min", "max", "change")
    return [Feature(name, statistic, hours) for statistic in statistics]


def _local_summaries(name: str, hours: float) -> list[Feature]:
    """These carry a site's habits of charting as well as the patient's state."""
    entry = variable(name)
    statistics = _LOCAL_STATISTICS.get(name, ("mean",) if is_lab(entry) and entry.group != "site" else ())
    return [Feature(name, statistic, hours) for statistic in statistics]


def fit(examples: Examples, settings: Settings) -> Fit:
    examples, _ = usable(examples)
    travels, hours = isinstance(settings, ForOtherHospitals), examples.outcome.hours
    local = [f for f in examples.features if f in _local_summaries(f.variable, hours)]
    portable = [f for f in examples.features if f not in local]
    examples = examples.columns(portable if travels else portable + local)
    matrix = examples.matrix

    def learn(some: Examples) -> Committee:
        grades = graded_labels(some)
        blend = BlendLearner(portable, seed=settings.seed).fit(some.matrix[:, : len(portable)], grades).blend_
        return Committee([blend] if travels else [blend, _free_trees(some, grades, settings.seed)])

    learned = learn(examples)
    # A fold that holds every event cannot be judged from the others, and keeps these values.
    unseen = learned.log_odds(matrix)
    for fitted, judged in usable_folds(examples.labels, examples.patients, settings.seed, _FOLDS):
        unseen[judged] = learn(examples.rows(fitted)).log_odds(matrix[judged])
    slope, intercept = _calibration(unseen, examples.labels)

    blend = cast(Blend, learned.members[0])
    trees = blend.trees.booster.num_boosted_rounds() + (0 if travels else _FREE_TREES)
    details = {"curves": len(blend.terms), "trees": trees}
    if not travels:
        return Fit(examples.features, Committee(learned.members, slope, intercept), details)
    # Charges are sized on calibrated risks and move them in turn, so calibration has the last word too.
    blend = blend.calibrated(slope, intercept)
    charged = charge_for_unmeasured(blend, examples.features, matrix)
    unseen = slope * unseen + intercept + charged.log_odds(matrix) - blend.log_odds(matrix)
    return Fit(examples.features, charged.calibrated(*_calibration(unseen, examples.labels)), details)


def _free_trees(examples: Examples, grades: Floats, seed: int) -> BoostedTrees:
    """Unconstrained, and able to learn from what this site leaves unmeasured."""
    shape = {"max_depth": 4, "max_leaves": 0, "grow_policy": "depthwise", "min_child_weight": 2, "lambda": 20}
    sampling = {
        "subsample": 0.7,
        "colsample_bytree": max(0.15, min(1, 3 / len(examples.features))),
        "max_bin": 32,
    }
    parameters = sgb.parameters(splits=0, rate=0.035, seed=seed) | shape | sampling
    return sgb.grow(examples, parameters, _FREE_TREES, grades)


def _calibration(log_odds: Floats, labels: np.ndarray) -> tuple[float, float]:
    line = BoundedLogistic(_SLOPE_PENALTY, _LOWEST_SLOPE - 1)
    line.fit(log_odds[:, np.newaxis], labels, offset=log_odds)
    return 1 + float(line.coef_[0]), line.intercept_


def graded_labels(examples: Examples) -> Floats:
    """Hospital deaths count for more when early, and survivors for a little if they stayed long or died soon.

    These are targets only. Calibration on the true labels then restores the scale.
    """
    labels = examples.labels.astype(float)
    if not isinstance(examples.outcome, HospitalDeath):
        return labels

    def days_to(end: pl.Expr) -> pl.Expr:
        return (end - pl.col("admitted_at")).dt.total_hours().clip(lower_bound=0) / 24

    died, left = pl.col("died_at"), pl.col("hospital_discharged_at")
    early_death = (-days_to(pl.coalesce(died, left)) / 14).exp().fill_null(0.5)
    later_death = (-days_to(died) / 180).exp().fill_null(0)
    long_stay = ((days_to(left).rank() / left.count()) ** 2).fill_null(1 / 3)
    grade = pl.when(label=1).then(0.55 + 0.45 * early_death).otherwise(0.35 * later_death + 0.2 * long_stay)
    grades = examples.stays.select(grade).to_series().to_numpy()
    return labels + (grades - labels) * min(1, _ENOUGH_EVENTS / labels.sum())
