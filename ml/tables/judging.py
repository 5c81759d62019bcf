"""How well a table does on some stays. It is plain NumPy so that a page can judge an edit at once."""

import numpy as np

from ml.arrays import Integers


def tally(totals: Integers, labels: np.ndarray) -> dict[str, list[int]]:
    """How many stays and events there were at each total, from 0 up."""
    return {"stays": np.bincount(totals).tolist(), "events": np.bincount(totals, labels).astype(int).tolist()}
