"""The study's predictors as the paper had them, with billing codes where the source has any.

Billing codes are written after discharge, so nothing fitted on these inputs may become a stored model.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ml.clinical.codes.angus import ANGUS, ORGANS
from ml.clinical.codes.history import HISTORY
from ml.features.asof import AsOf
from ml.features.engine import Feature, compute_features
from ml.features.organs import SIGNS
from ml.models.examples import Examples, in_order_of
from ml.records import Records
from ml.study.predictors import COMORBIDITIES


class StudyInputs:
    """Watches a dataset go by, keeping each stay's predictors."""

    def __init__(self, features: list[Feature]) -> None:
        # In the order of `gather_examples`, so that the same predictors give the same model either way.
        self._features = sorted(features, key=lambda feature: feature.name)
        self._blocks: list[pl.DataFrame] = []

    def watch(self, records: Records, view: AsOf) -> None:
        stay_ids, codes = view.moments["stay_id"], records.diagnoses

        def among(rows: pl.DataFrame) -> np.ndarray:
            return stay_ids.is_in(rows["stay_id"].implode()).to_numpy()

        is_billed = among(codes.filter(pl.col("recorded_at").is_null()))
        found = pl.concat([HISTORY.find(codes), ANGUS.find(codes)])
        matrix = compute_features(view, self._features)
        for values, feature in zip(matrix.T, self._features, strict=True):
            if feature.variable in COMORBIDITIES + ORGANS:
                is_coded = among(found.filter(condition=feature.variable))
                # The paper took organ dysfunction from codes alone; for the rest, codes add to the chart.
                billed = is_coded if feature.variable in SIGNS else np.fmax(values, is_coded)
                values[is_billed] = billed[is_billed]
        block = pl.DataFrame(matrix, [feature.name for feature in self._features], orient="row")
        self._blocks.append(block.with_columns(stay_id=stay_ids, is_billed=is_billed))

    def billed_stays(self, examples: Examples) -> int:
        return int(in_order_of(examples, self._blocks)["is_billed"].sum())

    def of(self, examples: Examples) -> Examples:
        """The same stays with the study's predictors."""
        matrix = in_order_of(examples, self._blocks).drop("stay_id", "is_billed").to_numpy()
        return replace(examples, features=self._features, matrix=matrix)
