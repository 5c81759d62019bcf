from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import xgboost

from ml.arrays import Floats
from ml.features.engine import Matrix


@dataclass(frozen=True)
class BoostedTrees:
    """XGBoost trees with a calibration that is linear in log-odds, so SHAP values still add up."""

    kind: ClassVar[str] = "trees"

    booster: xgboost.Booster
    slope: float = 1
    intercept: float = 0

    def log_odds(self, matrix: Matrix) -> Floats:
        margin = self.booster.inplace_predict(matrix, predict_type="margin")
        return self.slope * margin.astype(np.float64) + self.intercept

    def contributions(self, matrix: Matrix) -> Floats:
        shap_values = self.booster.predict(xgboost.DMatrix(matrix, nthread=1), pred_contribs=True)
        calibrated = self.slope * shap_values.astype(np.float64)
        calibrated[:, -1] += self.intercept
        return calibrated

    def calibrated(self, slope: float, intercept: float) -> Self:
        return replace(self, slope=slope * self.slope, intercept=slope * self.intercept + intercept)

    def to_data(self) -> dict[str, Any]:
        return {
            "booster": self.booster.save_raw("json").decode(),
            "slope": self.slope,
            "intercept": self.intercept,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(data["booster"].encode()))
        return cls(booster, data["slope"], data["intercept"])
