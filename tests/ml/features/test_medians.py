import numpy as np

from ml.features.series import Series
from ml.features.statistics import STATISTICS


def test_runs_of_every_length_get_their_median():
    random = np.random.default_rng(0)
    counts = random.permutation([*range(1, 70), 500])
    runs = [random.normal(size=count).round(1) for count in counts]
    row = np.repeat(np.arange(len(runs)), counts)
    found = STATISTICS["median"](Series(row, np.zeros_like(row), np.concatenate(runs)))
    assert found.tolist() == [np.median(run) for run in runs]
