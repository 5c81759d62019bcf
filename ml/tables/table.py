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
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        features = [Feature(**feature) for feature in data["features"]]
        return cls(features, TableScorer.from_data(data["scorer"]), Requirements(**data["requirements"]))
