"""What `best` and `challenge` share: a patient's state and recent course, and the trees that read them."""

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
# That someone asked for a test says much, whatever its result.
ORDERED = (
    *("added_oxygen", "blood_gases", "blood_tests", "lactate", "paco2", "wbc", "bilirubin"),
    *("ptt", "phosphate", "etco2", "sao2", "temperature", "glucose"),
)

# For a patient who does not change, none of these changes either, however long the stay.
STATE = [
    *(Feature(name) for name in ("age", "sex", *MEASURED, *_SUMMARIES, *_FAST[len(VITALS) :])),
    *(Feature(name, statistic, hours) for name in _FAST for statistic, hours in _COURSE),
    *(Feature(name, "above_mean", 48) for name in _SLOW),
    *(Feature("sofa_points", "above_min", hours) for hours in (6, 24)),
    *(Feature(name, "since", 24) for name in ORDERED),
    *(Feature(name, "rate", hours) for name in ORDERED for hours in (8, 24)),
]

_BINS = 32
# The sizes below suit this many positive hours; fewer need smaller leaves to learn anything.
_AMPLE_POSITIVES = 5000


def boost(
    sample: Sample, seed: int, *, rounds: int, depth: int, rate: float, leaf: float, columns: float
) -> list[Scorer]:
    """`leaf` is about the fewest positive hours that a leaf may rest on."""
    weights = sample.weights / sample.weights[sample.labels].mean()
    leaf *= min(sample.labels.sum() / _AMPLE_POSITIVES + 0.02, 1)
    parameters = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "eta": rate,
        "subsample": 0.6,
        "colsample_bytree": columns,
        "min_child_weight": leaf,
        "reg_lambda": 3 * leaf,
        "max_bin": _BINS,
        "seed": seed,
        "nthread": 1,
    }
    # Each tree sees a share of the columns, and the clock matters to nearly every tree that may read it.
    chances = [10 if feature.variable == "hours_in_icu" else 1 for feature in sample.features]
    rows = xgboost.QuantileDMatrix(
        sample.matrix, sample.labels, weight=weights, feature_weights=chances, max_bin=_BINS, nthread=1
    )
    return [BoostedTrees(xgboost.train(parameters, rows, rounds))]
