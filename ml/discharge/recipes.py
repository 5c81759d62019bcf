"""Names for the toolkit's parts, and recipes that combine them, such as `knn+smote+adaboost`."""

from dataclasses import dataclass
from typing import Self

from ml.errors import InputError

BEST = "best"
REFERENCE = "xgboost"
MOST_ROUNDS = 10
PARTS = {
    "missing": {
        "native": "Leave gaps to the learner",
        "median": "Fill gaps with the median",
        "knn": "Fill gaps from the 5 most similar patients",
    },
    "values": {
        "binarise": "Above or below the median",
        "discretise": "Five bins of equal size",
        "smooth": "The mean of each of ten bins",
    },
    "correlation": {"decorrelate": "Drop features correlated over 0.9, or as in decorrelate=0.8"},
    "balance": {
        "smote": "SMOTE (k = 8, 300%), then under-sample to 1:1",
        "weights": "Weigh events up to 1:1",
    },
    "learners": {
        "xgboost": "XGBoost",
        "adaboost": "AdaBoost",
        "asymmetric-adaboost": "AdaBoost with heavier starting weights on events",
        "random-forest": "Random forest",
        "bagging": "Bagged trees",
        "bagged-adaboost": "Bagged AdaBoost",
        "logistic": "Ridge logistic regression",
    },
    "ensemble": {
        "stack-linear": "Stack the learners under a linear model",
        "stack-boosted": "Stack the learners under a boosted model",
        "similar-bags": "One model for each bag of similar patients without the event",
        "clusters": "One model for each cluster of similar patients",
    },
}
# Between them these use every part.
STANDARD = (
    BEST,
    REFERENCE,
    *(f"{part}+xgboost" for part in ("median", "knn", *PARTS["values"], "decorrelate", *PARTS["balance"])),
    *(learner for learner in PARTS["learners"] if learner != REFERENCE),
    "smote+adaboost",
    "smote+random-forest",
    "xgboost+adaboost+logistic+stack-linear",
    "xgboost+adaboost+logistic+stack-boosted",
    "adaboost+similar-bags",
    "smote+bagged-adaboost+clusters",
)

_KIND = {part: kind for kind, parts in PARTS.items() for part in parts}
_ACCEPT_GAPS = {"xgboost", "random-forest", "bagging"}
_USUAL_CORRELATION = 0.9
_MOST_RECIPES = 50


@dataclass(frozen=True)
class Recipe:
    learners: tuple[str, ...]
    missing: str
    values: str | None = None
    correlation: float | None = None
    balance: str | None = None
    ensemble: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Gaps are left to the learner where every part accepts them, and otherwise filled with medians."""
        chosen: dict[str, list[str]] = {}
        for part in text.replace(" ", "").split("+"):
            kind = _KIND.get("decorrelate" if part.startswith("decorrelate=") else part)
            if kind is None:
                raise InputError(f"'{text}' has no part '{part}'; join with + some of {', '.join(_KIND)}.")
            chosen.setdefault(kind, []).append(part)
        learners = tuple(dict.fromkeys(chosen.pop("learners", ())))
        if rivals := next((parts for parts in chosen.values() if len(parts) > 1), None):
            raise InputError(f"'{text}' can use only one of {' and '.join(rivals)}.")
        one = {kind: parts[0] for kind, parts in chosen.items()}
        if not learners or (len(learners) > 1) != one.get("ensemble", "").startswith("stack"):
            choices = ", ".join(PARTS["learners"])
            raise InputError(f"'{text}' needs one learner, or several and a stack; choose from {choices}.")
        accepts_gaps = _ACCEPT_GAPS.issuperset(learners) and one.get("balance") != "smote"
        missing = one.pop("missing", "native" if accepts_gaps else "median")
        if missing == "native" and not accepts_gaps:
            raise InputError(f"'{text}' has a part that cannot work with gaps; use median or knn.")
        correlation = _threshold(one.pop("correlation")) if "correlation" in one else None
        return cls(learners, missing, correlation=correlation, **one)


def _threshold(part: str) -> float:
    try:
        threshold = float(part.partition("=")[2] or _USUAL_CORRELATION)
    except ValueError:
        threshold = 0
    if not 0 < threshold <= 1:
        raise InputError(f"'{part}' needs a correlation above 0 and up to 1, as in decorrelate=0.8.")
    return threshold


@dataclass(frozen=True)
class Contest:
    """What a leaderboard compares, and how thoroughly."""

    recipes: tuple[str, ...] = STANDARD
    repeats: int = 1
    folds: int = 5
    short_stays: bool = False
    seed: int = 0

    def check(self) -> None:
        if not (1 <= self.repeats <= MOST_ROUNDS and 2 <= self.folds <= MOST_ROUNDS):
            raise InputError(f"Use 1 to {MOST_ROUNDS} repeats of 2 to {MOST_ROUNDS} folds.")
        if len(self.recipes) > _MOST_RECIPES:
            raise InputError(f"Compare at most {_MOST_RECIPES} recipes at a time.")
        for text in self.recipes:
            if text != BEST:
                Recipe.parse(text)
