"""The strongest calibrated, explainable model: curves and trees that follow known directions of risk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature
from ml.learners.blend import BlendLearner
from ml.learners.logistic import BoundedLogistic
from ml.learners.method import Fit, Settings
from ml.learners.shapes import is_bedside
from ml.learners.unmeasured import charge_for_unmeasured
from ml.models.examples import Examples
from ml.outcomes.mortality import HospitalDeath
from ml.outcomes.outcome import Outcome
from ml.tables.inputs import FACTS, may_use, usable

# It exists only where FiO2 is charted, so charting room air would change the risk. Its parts are used.
_UNUSED = ("pf_ratio",)
_FOLDS = 5
# The calibration slope is drawn towards 1 with a spread of a half, which matters only for a few events.
_SLOPE_PENALTY, _LOWEST_SLOPE = 4, 0.1
# Grades trade a little bias for less noise, so they fade once deaths are plentiful.
_ENOUGH_EVENTS = 1500


@dataclass(frozen=True)
class ForOtherHospitals(Settings):
    """For a model that will meet other habits of ordering tests, where absence says nothing of health."""


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    names = [n for n in variables if (may_use(n) or variable(n).group == "body") and n not in _UNUSED]
    facts = [Feature(fact) for fact in (*FACTS, "sex")]
    return facts + [feature for name in names for feature in _summaries(name, outcome.hours)]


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


def fit(examples: Examples, settings: Settings) -> Fit:
    examples, _ = usable(examples)

    def learn(some: Examples) -> BlendLearner:
        return BlendLearner(some.features, seed=settings.seed).fit(some.matrix, graded_labels(some))

    learner, matrix = learn(examples), examples.matrix
    # A fold that holds every event cannot be judged from the others, and keeps these values.
    unseen = learner.decision_function(matrix)
    for fitted, judged in usable_folds(examples.labels, examples.patients, settings.seed, _FOLDS):
        unseen[judged] = learn(examples.rows(fitted)).decision_function(matrix[judged])

    slope, intercept = _calibration(unseen, examples.labels)
    blend = learner.blend_.calibrated(slope, intercept)
    details = {"curves": len(blend.terms), "trees": learner.trees}
    if isinstance(settings, ForOtherHospitals):
        # Charges are sized on calibrated risks and move them in turn, so calibration has the last word too.
        charged = charge_for_unmeasured(blend, examples.features, matrix)
        unseen = slope * unseen + intercept + charged.log_odds(matrix) - blend.log_odds(matrix)
        blend = charged.calibrated(*_calibration(unseen, examples.labels))
    return Fit(examples.features, blend, details)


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
