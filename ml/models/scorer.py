"""The fitted part of a model, held as plain data: nothing in a stored model is executable."""

from importlib import import_module
from typing import Any, ClassVar, Protocol, Self

from ml.arrays import Floats
from ml.features.engine import Matrix

# Imported on use, so that reading a model's card never loads XGBoost.
KINDS = {
    "trees": "ml.models.trees:BoostedTrees",
    "blend": "ml.models.blend:Blend",
    "committee": "ml.models.committee:Committee",
    "lightgbm": "ml.models.committee:LightTrees",
    "network": "ml.models.network:Network",
    "score-table": "ml.tables.scorer:TableScorer",
}


class Scorer(Protocol):
    kind: ClassVar[str]

    def log_odds(self, matrix: Matrix) -> Floats:
        """Calibrated log-odds for each row."""

    def contributions(self, matrix: Matrix) -> Floats:
        """One column per feature and a last one for the starting point; each row sums to its log-odds."""

    def to_data(self) -> dict[str, Any]: ...

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self: ...


def load_scorer(kind: str, data: dict[str, Any]) -> Scorer:
    module, _, name = KINDS[kind].partition(":")
    scorer: type[Scorer] = getattr(import_module(module), name)
    return scorer.from_data(data)
