"""What `best` and `challenge` share: a patient's state and recent course, and the trees that read them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import xgboost

from ml.features.engine import Feature
from ml.hourly.method import Sample
from ml.hourly.signals import MEASURED, VITALS
from ml.models.scorer import Scorer
from ml.models.trees import BoostedTrees

_SUMMARIES = ("bun_creatinine_ratio", "pulse_pressure", "sf_ratio", "sofa_points")
_FAST = (*VITALS, "shock_index", "sirs_points", "news2_points")
_COURSE = (
    *((statistic, hours) for statistic in ("mean", "min", "max") for hours in (6, 24)),
    ("variance", 12),
    ("above_mean", 24),
    ("change", 3),
)
_SLOW = ("fio2", "ph", "paco2", "lactate", "bun", "creatinine", "bilirubin", "glucose", "wbc", "platelets")
ORDERED = ("added_oxygen", "blood_gases", "blood_tests", "lactate", "paco2", "wbc", "bilirubin")

# For a patient who does not change, none of these changes either, however long the stay.
STATE = [
    *(Feature(name) for name in ("age", "sex", *MEASURED, *_SUMMARIES, *_FAST[len(VITALS) :])),
    *(Feature(name, statistic, hours) for name in _FAST for statistic, hours in _COURSE),
    *(Feature(name, "above_mean", 48) for name in _SLOW),
    *(Feature("sofa_points", "above_min", hours) for hours in (6, 24)),
]

_BINS, _ROUNDS = 32, 300
# Leaf sizes are set for this many positive hours; fewer need smaller leaves to learn anything.
_AMPLE_POSITIVES = 5000


def ordering(names: Sequence[str]) -> list[Feature]:
    """That someone asked for a test in the last day says much, whatever its result."""
    since = [Feature(name, "since", 24) for name in names]
    return since + [Feature(name, "rate", hours) for name in names for hours in (8, 24)]


@dataclass(frozen=True)
class Boosting:
    depth: int
    # About the fewest positive hours that a leaf may rest on.
    leaf: float
    # The share of the features that each tree sees, and those so many times likelier to be among them.
    columns: float
    favoured: Mapping[Feature, float]
    # Features whose rise can never lower the risk.
    rising: Collection[Feature] = ()

    def __call__(self, sample: Sample, seed: int) -> list[Scorer]:
        leaf = self.leaf * min(sample.labels.sum() / _AMPLE_POSITIVES + 0.02, 1)
        parameters = {
            "objective": "binary:logistic",
            "max_depth": self.depth,
            "eta": 0.04,
            "subsample": 0.6,
            "colsample_bytree": self.columns,
            "min_child_weight": leaf,
            "reg_lambda": 3 * leaf,
            "max_bin": _BINS,
            "seed": seed,
            "nthread": 1,
        }
        if self.rising:
            parameters["monotone_constraints"] = tuple(int(f in self.rising) for f in sample.features)
        rows = xgboost.QuantileDMatrix(
            sample.matrix,
            sample.labels,
            weight=sample.weights / sample.weights[sample.labels].mean(),
            feature_weights=[self.favoured.get(feature, 1) for feature in sample.features],
            max_bin=_BINS,
            nthread=1,
        )
        return [BoostedTrees(xgboost.train(parameters, rows, _ROUNDS))]
