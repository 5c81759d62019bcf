"""The criteria of the systemic inflammatory response syndrome."""

from ml.clinical.scores.items import Criterion, Item, item
from ml.clinical.scores.score import Grade, Score

SIRS = Score(
    "sirs",
    "SIRS",
    "Bone et al., 1992",
    timing="any day",
    items=(
        item("temperature", "<36: 1, <=38: 0, >38: 1"),
        item("heart_rate", "<=90: 0, >90: 1"),
        Item(
            Criterion("respiratory_rate", "<=20: 0, >20: 1"),
            Criterion("paco2", "<32: 1, >=32: 0", when="if measured"),
            label="Breathing",
        ),
        Item(
            Criterion("wbc", "<4: 1, <=12: 0, >12: 1"),
            Criterion("band_forms", "<=10: 0, >10: 1", when="if measured"),
        ),
    ),
    grades=(Grade("Positive", 2, "warning"), Grade("Negative", 0)),
)
