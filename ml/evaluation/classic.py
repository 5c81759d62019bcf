"""The classic severity scores as rivals to a model, on the same patients at the same moment."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.evaluation.metrics import rarer_count
from ml.features.asof import AsOf
from ml.models.examples import Examples, in_order_of
from ml.records import Records

COMPARED = ("saps2", "oasis", "sofa", "apache2", "lods", "sofa2")


@dataclass(frozen=True)
class ClassicScore:
    key: str
    label: str
    # The items that the dataset never has, which count 0.
    lacking: list[str]
    # For the stays held out. There are no risks if the training stays give nothing to calibrate on.
    totals: np.ndarray
    risks: np.ndarray | None


class ClassicScores:
    """Watches a dataset go by, keeping each stay's totals."""

    def __init__(self, also: tuple[str, ...] = ()) -> None:
        self._compared = (*also, *COMPARED)
        self._totals: list[pl.DataFrame] = []
        self._measured: dict[str, set[str]] = defaultdict(set)

    def watch(self, records: Records, view: AsOf) -> None:
        period = Period(view)
        results = {key: SCORES[key].evaluate(period) for key in self._compared}
        totals = {key: pl.Series(result.total, dtype=pl.Float64) for key, result in results.items()}
        self._totals.append(view.moments.select("stay_id", **totals))
        for key, result in results.items():
            self._measured[key] |= result.measured

    def recalibrated(self, training: Examples, test: Examples) -> list[ClassicScore]:
        """The published equations are for other outcomes and eras, so each total gets a local one."""
        seen, unseen = in_order_of(training, self._totals), in_order_of(test, self._totals)
        scores = []
        for key in self._compared:
            risks = None
            if len(test) and rarer_count(training.labels) and seen[key].n_unique() > 1:
                line = LogisticRegression().fit(seen.select(key).to_numpy(), training.labels)
                risks = line.predict_proba(unseen.select(key).to_numpy())[:, 1]
            lacking = list(SCORES[key].lacking(self._measured[key]))
            scores.append(ClassicScore(key, SCORES[key].label, lacking, unseen[key].to_numpy(), risks))
        return scores
