"""`best` for other hospitals: a constrained blend, which learns nothing from one site's habits."""

from collections.abc import Sequence

from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.learners.blend import BlendLearner
from ml.learners.grades import graded_labels
from ml.learners.method import Fit, Settings
from ml.learners.shapes import is_bedside
from ml.learners.unmeasured import charge_for_unmeasured
from ml.learners.unseen import calibration, learn_with_unseen
from ml.models.blend import Blend
from ml.models.examples import Examples
from ml.outcomes.outcome import Outcome
from ml.tables.inputs import FACTS, may_use, usable

# It exists only where FiO2 is charted, so charting room air would change the risk.
_LOCAL_ONLY = ("pf_ratio",)


def may_read(name: str) -> bool:
    return may_use(name) or variable(name).group == "body"


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    names = [name for name in variables if may_read(name) and name not in _LOCAL_ONLY]
    facts = [Feature(fact) for fact in (*FACTS, "sex")]
    return facts + [f for name in names for f in _summaries(name, outcome.hours)]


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
    matrix, labels = examples.matrix, examples.labels

    def learn(some: Examples) -> Blend:
        return BlendLearner(some.features, seed=settings.seed).fit(some.matrix, graded_labels(some)).blend_

    blend, unseen = learn_with_unseen(learn, examples, settings.seed)
    details = {"curves": len(blend.terms), "trees": blend.trees.booster.num_boosted_rounds()}
    # Charges are sized on calibrated risks and move them in turn, so calibration has the last word too.
    slope, intercept = calibration(unseen, labels)
    blend = blend.calibrated(slope, intercept)
    charged = charge_for_unmeasured(blend, examples.features, matrix)
    unseen = slope * unseen + intercept + charged.log_odds(matrix) - blend.log_odds(matrix)
    return Fit(examples.features, charged.calibrated(*calibration(unseen, labels)), details)
