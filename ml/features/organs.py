"""Organ dysfunction as measurements show it, where a retrospective study would read billing codes."""

from collections.abc import Callable

import numpy as np

from ml.arrays import Floats
from ml.features.series import Series

PRESSORS = ("vasopressor", "norepinephrine", "epinephrine", "dopamine", "phenylephrine", "vasopressin")


def _is_given(rate: Floats) -> np.ndarray:
    return rate > 0


# Each organ's signs. Apart from hypotension and dialysis, they are where SOFA reaches 2 points.
SIGNS: dict[str, dict[str, Callable[[Floats], np.ndarray]]] = {
    "cardiovascular_dysfunction": {"mean_bp": lambda mean: mean < 65} | dict.fromkeys(PRESSORS, _is_given),
    "neurological_dysfunction": {"gcs": lambda gcs: gcs <= 12},
    "hepatic_dysfunction": {"bilirubin": lambda bilirubin: bilirubin >= 2},
    "hematologic_dysfunction": {"platelets": lambda platelets: platelets < 100},
    "renal_dysfunction": {"creatinine": lambda creatinine: creatinine >= 2, "dialysis": _is_given},
}
# Every flag that is derived from signs in this way.
FLAGS = SIGNS | {"any_vasopressor": dict.fromkeys((*PRESSORS, "dobutamine", "milrinone"), _is_given)}


def dysfunction(organ: str, *inputs: Series) -> Series:
    """At each time that one of the organ's signs was recorded, whether the latest of any was abnormal."""
    times = Series.merged(*inputs)
    shown = [sign(series.at(times)) for sign, series in zip(FLAGS[organ].values(), inputs, strict=True)]
    return times.with_values(np.any(shown, axis=0).astype(float))
