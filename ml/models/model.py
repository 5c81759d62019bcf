"""A risk model: what it reads, how it scores, and its card."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.clinical.catalogue import variable
from ml.errors import InputError
from ml.features.engine import Feature, Matrix, compute_features
from ml.models.requirements import Requirements
from ml.models.scorer import Scorer, load_scorer
from ml.outcomes.outcome import Outcome
from ml.outcomes.registry import find_outcome
from ml.records import Records

FORMAT = 1
_CHECK_ROWS = 8


def probability(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


@dataclass(frozen=True)
class RiskModel:
    outcome: str
    features: Sequence[Feature]
    scorer: Scorer
    requirements: Requirements
    # Plain JSON; see `ml.models.training`.
    card: dict[str, Any]
    # Fingerprints of the training stays, so that the model is never judged on them.
    trained_on: frozenset[str]

    @property
    def target(self) -> Outcome:
        """The outcome, with the cohort that this model was trained on."""
        return find_outcome(self.outcome).under(self.card.get("settings", {}))

    def risks(self, matrix: Matrix) -> Floats:
        """NaN where the model's required inputs are missing."""
        unknown = [reason is not None for reason in self.requirements.unmet(self.features, matrix)]
        return np.where(unknown, np.nan, probability(self.scorer.log_odds(matrix)))

    def predict(self, records: Records) -> pl.DataFrame:
        """`stay_id, risk` for every stay; the risk is null when unknown."""
        if self.target.is_hourly:
            from ml.hourly.warner import Warner

            return Warner(self).predict(records)
        stays = self.target.candidates(records)
        risks = self.risks(compute_features(self.target.view(records, stays), self.features))
        return stays.select("stay_id", risk=pl.when("reached").then(pl.Series(risks, nan_to_null=True)))

    def to_bytes(self) -> bytes:
        rows = _synthetic_rows(self.features)
        document = {
            "format": FORMAT,
            "outcome": self.outcome,
            "card": self.card,
            "features": [asdict(feature) for feature in self.features],
            "requirements": asdict(self.requirements),
            "kind": self.scorer.kind,
            "scorer": self.scorer.to_data(),
            "check_rows": np.where(np.isnan(rows), None, rows).tolist(),  # type: ignore[call-overload]
            "check_risks": probability(self.scorer.log_odds(rows)).tolist(),
            "trained_on": sorted(self.trained_on),
        }
        return gzip.compress(json.dumps(document, allow_nan=False).encode(), mtime=0)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        document = read_document(content)
        scorer = load_scorer(document["kind"], document["scorer"])
        risks = probability(scorer.log_odds(np.array(document["check_rows"], np.float32)))
        if not np.allclose(risks, document["check_risks"], rtol=0, atol=1e-5):
            raise InputError("This model no longer gives the risks it gave when it was trained; retrain it.")
        return cls(
            document["outcome"],
            [Feature(**feature) for feature in document["features"]],
            scorer,
            Requirements(**document["requirements"]),
            document["card"],
            frozenset(document["trained_on"]),
        )


def read_document(content: bytes) -> dict[str, Any]:
    """A stored model as plain JSON, which is enough to read its card."""
    document: dict[str, Any] = json.loads(gzip.decompress(content))
    if document["format"] > FORMAT:
        raise InputError("This model was made by a newer icuweb; upgrade to use it.")
    return document


def _usual_range(name: str) -> tuple[float, float]:
    try:
        return variable(name).normal or variable(name).limits
    except KeyError:
        # A summary of several variables, such as a score's points, is not in the catalogue.
        return 0, 10


def _synthetic_rows(features: Sequence[Feature]) -> Matrix:
    """Made-up inputs around the normal ranges, some missing: a model file holds no patient's values."""
    random = np.random.default_rng(0)
    low, high = np.clip([_usual_range(feature.variable) for feature in features], -1000, 1000).T
    rows = random.uniform(low - (high - low) / 2, high + (high - low) / 2, (_CHECK_ROWS, len(features)))
    return np.where(random.random(rows.shape) < 0.2, np.nan, rows).astype(np.float32)
