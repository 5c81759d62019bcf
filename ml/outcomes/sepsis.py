"""Death within a year among patients with sepsis: the cohort of García-Gallo et al., Medicina Intensiva."""

import numpy as np

from ml.features.asof import AsOf
from ml.features.engine import Feature


def sepsis_recorded(view: AsOf) -> np.ndarray:
    """For each row, whether sepsis stands recorded by its moment, as a ticked flag or in timed codes."""
    return Feature("sepsis").values(view) == 1
