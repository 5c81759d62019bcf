"""The rows on which a table is adjusted. The final test's rows are never among them."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ml.clinical.bands import Bands
from ml.features.engine import Feature, Matrix
from ml.models.requirements import Requirements
from ml.tables.inputs import describe
from ml.tables.judging import auroc_margin, judge
from ml.tables.points import concordance
from ml.tables.scorer import TableScorer
from ml.tables.table import Table
from ml.tables.thresholds import stand_in


@dataclass(frozen=True)
class Workbench:
    features: Sequence[Feature]
    matrix: Matrix
    labels: np.ndarray
    # The other rows are those the table was fitted on.
    is_validation: np.ndarray

    def table(self, items: Mapping[Feature, Bands], shrinkage: float) -> Table:
        """These bands, with the risk of each total fitted afresh."""
        features = list(items)
        matrix, labels = self._rows(features, ~self.is_validation)
        scorer = TableScorer.calibrated(list(items.values()), matrix, labels, shrinkage)
        return Table(features, scorer, Requirements.learn(features, matrix), shrinkage)

    def judge(self, table: Table) -> dict[str, Any]:
        return judge(table.scorer, *self._rows(table.features, self.is_validation))

    def gain(self, table: Table, over: Table) -> dict[str, float]:
        """The change in validation AUROC, and the margin within which that could be chance."""
        labels = self.labels[self.is_validation]
        new, old = (t.scorer.totals(self._rows(t.features, self.is_validation)[0]) for t in (table, over))
        change = concordance(new, labels) - concordance(old, labels)
        margin = auroc_margin(new, labels, against=old)
        return {"auroc": change, "margin": margin, "is_clear": abs(change) > margin}

    def stand_in(self, feature: Feature) -> np.float32:
        return stand_in(self._rows([feature], ~self.is_validation)[0][:, 0], describe(feature))

    def to_bytes(self) -> bytes:
        features, file = json.dumps([asdict(feature) for feature in self.features]), io.BytesIO()
        np.savez_compressed(
            file, features=features, matrix=self.matrix, labels=self.labels, is_validation=self.is_validation
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = np.load(io.BytesIO(content))
        features = [Feature(**feature) for feature in json.loads(arrays["features"].item())]
        return cls(features, arrays["matrix"], arrays["labels"], arrays["is_validation"])

    def _rows(self, features: Sequence[Feature], which: np.ndarray) -> tuple[Matrix, np.ndarray]:
        columns = [self.features.index(feature) for feature in features]
        return self.matrix[:, columns][which], self.labels[which]
