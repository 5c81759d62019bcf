"""Several learners, averaged in log-odds so that their SHAP values still add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ml.arrays import Floats
from ml.features.engine import Matrix
from ml.models.scorer import Scorer, load_scorer


@dataclass(frozen=True)
class Committee:
    kind: ClassVar[str] = "committee"

    members: Sequence[Scorer]
    slope: float = 1
    intercept: float = 0

    def log_odds(self, matrix: Matrix) -> Floats:
        return (
            self.slope * np.mean([member.log_odds(matrix) for member in self.members], axis=0)
            + self.intercept
        )

    def contributions(self, matrix: Matrix) -> Floats:
        shares = self.slope * np.mean([member.contributions(matrix) for member in self.members], axis=0)
        shares[:, -1] += self.intercept
        return shares

    def to_data(self) -> dict[str, Any]:
        members = [{"kind": member.kind, "data": member.to_data()} for member in self.members]
        return {"members": members, "slope": self.slope, "intercept": self.intercept}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls([load_scorer(**member) for member in data["members"]], data["slope"], data["intercept"])


@dataclass(frozen=True)
class LightTrees:
    kind: ClassVar[str] = "lightgbm"

    # LightGBM's own text format.
    text: str

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def log_odds(self, matrix: Matrix) -> Floats:
        return self._booster.predict(matrix, raw_score=True, num_threads=1)

    def contributions(self, matrix: Matrix) -> Floats:
        return self._booster.predict(matrix, pred_contrib=True, num_threads=1)

    def to_data(self) -> dict[str, Any]:
        return {"text": self.text}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(data["text"])
