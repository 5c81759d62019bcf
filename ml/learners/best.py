"""The strongest calibrated, explainable model: the portable blend, plus free trees."""

from collections.abc import Sequence
from typing import cast

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.learners import portable, sgb
from ml.learners.blend import BlendLearner
from ml.learners.grades import graded_labels
from ml.learners.method import Fit, Settings
from ml.learners.shapes import is_lab
from ml.learners.unseen import calibration, learn_with_unseen
from ml.models.blend import Blend
from ml.models.committee import Committee
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome
from ml.tables.inputs import usable

_LOCAL_STATISTICS = {
    "pf_ratio": ("min", "max", "mean", "last"),
    "fio2": ("mean", "min", "first"),
    "urine_output": ("mean", "max", "variance", "slope"),
    "weight": ("last", "change"),
}
_FREE_TREES = 350


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    local = [
        f for name in filter(portable.may_read, variables) for f in _local_summaries(name, outcome.hours)
    ]
    return portable.features(outcome, variables) + local


def _local_summaries(name: str, hours: float) -> list[Feature]:
    """These carry a site's habits of charting as well as the patient's state."""
    entry = variable(name)
    statistics = _LOCAL_STATISTICS.get(name, ("mean",) if is_lab(entry) and entry.group != "site" else ())
    return [Feature(name, statistic, hours) for statistic in statistics]


def fit(examples: Examples, settings: Settings) -> Fit:
    examples, _ = usable(examples)
    local = [f for f in examples.features if f in _local_summaries(f.variable, examples.outcome.hours)]
    blended = [f for f in examples.features if f not in local]
    examples = examples.columns(blended + local)

    def learn(some: Examples) -> Committee:
        grades = graded_labels(some)
        blend = BlendLearner(blended, seed=settings.seed).fit(some.matrix[:, : len(blended)], grades).blend_
        return Committee([blend, _free_trees(some, grades, settings.seed)])

    committee, unseen = learn_with_unseen(learn, examples, settings.seed)
    blend = cast(Blend, committee.members[0])
    details = {"curves": len(blend.terms), "trees": blend.trees.booster.num_boosted_rounds() + _FREE_TREES}
    return Fit(
        examples.features, Committee(committee.members, *calibration(unseen, examples.labels)), details
    )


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
