"""A table by its features' names: what is stored, edited and shown."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self, cast

from ml.clinical.bands import Bands
from ml.features.engine import Feature
from ml.models.model import RiskModel
from ml.models.requirements import Requirements
from ml.tables.scorer import TableScorer


@dataclass(frozen=True)
class Table:
    features: Sequence[Feature]
    scorer: TableScorer
    requirements: Requirements
    # See `PointsClassifier`. It is already in the scorer's slope, and is kept for refitting after an edit.
    shrinkage: float = 1

    @classmethod
    def of(cls, model: RiskModel) -> Self:
        return cls(model.features, cast(TableScorer, model.scorer), model.requirements)

    @property
    def items(self) -> dict[Feature, Bands]:
        return dict(zip(self.features, self.scorer.bands, strict=True))

    @property
    def variables(self) -> set[str]:
        return {feature.variable for feature in self.features}

    def to_json(self) -> dict[str, Any]:
        return {
            "features": [asdict(feature) for feature in self.features],
            "scorer": self.scorer.to_data(),
            "requirements": asdict(self.requirements),
            "shrinkage": self.shrinkage,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        features = [Feature(**feature) for feature in data["features"]]
        scorer, requirements = TableScorer.from_data(data["scorer"]), Requirements(**data["requirements"])
        return cls(features, scorer, requirements, data["shrinkage"])
