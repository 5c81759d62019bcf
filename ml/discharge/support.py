"""What puts a patient outside the population that discharge models learn from."""

import numpy as np

from ml.arrays import Floats
from ml.features.asof import AsOf
from ml.features.engine import Feature

COMFORT_CARE = 2
# While any of these runs, the patient is not a candidate for the ward.
ORGAN_SUPPORT = {
    "ventilated": "on a ventilator",
    "any_vasopressor": "on vasopressors",
    "respiratory_ecmo": "on ECMO",
    "cardiac_ecmo": "on ECMO",
    "mechanical_circulatory_support": "on mechanical circulatory support",
}


def organ_support(view: AsOf) -> list[list[str]]:
    """For each row, in words, the support that is known to be running."""
    running = [(words, Feature(name).values(view) > 0) for name, words in ORGAN_SUPPORT.items()]
    return [list(dict.fromkeys(words for words, is_on in running if is_on[row])) for row in range(len(view))]


def on_organ_support(view: AsOf) -> np.ndarray:
    return np.logical_or.reduce([Feature(name).values(view) > 0 for name in ORGAN_SUPPORT])


def treatment_limit(view: AsOf) -> Floats:
    return Feature("treatment_limit").values(view)
