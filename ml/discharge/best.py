"""`best` after discharge: nested validation picks among models that are plain data and exactly explained."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import polars as pl

from ml.arrays import Floats
from ml.discharge.features import discharge_features
from ml.discharge.recalibration import recalibration
from ml.discharge.toolkit.assembly import boosted_trees
from ml.discharge.uncertainty import Uncertainty
from ml.evaluation.splits import usable_folds
from ml.features.engine import Feature
from ml.learners.blend import BlendLearner
from ml.learners.method import Fit, ForOtherHospitals, Settings
from ml.learners.unmeasured import charge_for_unmeasured
from ml.models.blend import Blend
from ml.models.examples import Examples
from ml.models.trees import BoostedTrees
from ml.outcomes.outcome import Outcome
from ml.tables.inputs import usable

Storable = Blend | BoostedTrees
_FOLDS = 5


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return discharge_features(variables)


def _graded_labels(examples: Examples) -> Floats:
    """Events are few, so a later readmission or death, and a long stay on the ward, count for a little.

    These are targets only. Calibration on the true labels then restores the scale.
    """
    on_the_ward = pl.col("hospital_discharged_at") - pl.col("discharged_at")
    long_stay = ((on_the_ward.rank() / on_the_ward.count()) ** 2).fill_null(1 / 3)
    later_event = pl.col("hospital_death").fill_null(False) | pl.col("readmitted_at").is_not_null()
    grade = pl.when(label=1).then(1).otherwise(0.5 * later_event + 0.2 * long_stay)
    return examples.stays.select(grade).to_series().to_numpy()


def _blend(examples: Examples, seed: int, trees: int, share: float) -> Blend:
    learner = BlendLearner(examples.features, trees=trees, depth=2, tree_share=share, seed=seed)
    return learner.fit(examples.matrix, _graded_labels(examples)).blend_


def _trees(examples: Examples, seed: int, weighted: bool) -> BoostedTrees:
    weight = (examples.labels == 0).sum() / examples.labels.sum() if weighted else 1
    learner = boosted_trees(seed).set_params(scale_pos_weight=weight)
    return BoostedTrees(learner.fit(examples.matrix, examples.labels).get_booster())


# These follow the known directions of risk, and cannot learn from which tests were ordered.
_TRAVELLING: dict[str, Callable[[Examples, int], Storable]] = {
    "curves and trees": partial(_blend, trees=150, share=0.45),
    "curves": partial(_blend, trees=1, share=0),
}
CANDIDATES = _TRAVELLING | {
    "xgboost": partial(_trees, weighted=False),
    "weights+xgboost": partial(_trees, weighted=True),
}


@dataclass(frozen=True)
class _Validation:
    """One candidate's calibrated log-odds: for each stay while held out, and for all by each fold's model."""

    unseen: Floats
    by_fold: Floats
    line: tuple[float, float]
    losses: Floats


def _validate(name: str, examples: Examples, seed: int) -> _Validation:
    folds = usable_folds(examples.labels, examples.patients, seed, _FOLDS)
    # With one patient holding every event there are no folds to learn from.
    folds = folds or [(np.arange(len(examples)),) * 2]
    by_fold = np.array([CANDIDATES[name](examples.rows(f), seed).log_odds(examples.matrix) for f, _ in folds])
    unseen = by_fold.mean(axis=0)
    for scores, (_, judged) in zip(by_fold, folds, strict=True):
        unseen[judged] = scores[judged]
    slope, intercept = line = recalibration(unseen, examples.labels)
    unseen = slope * unseen + intercept
    return _Validation(
        unseen, slope * by_fold + intercept, line, np.logaddexp(0, unseen) - examples.labels * unseen
    )


def _winner(validations: dict[str, _Validation]) -> str:
    """The first within a standard error of the lowest log loss: with few events, a small lead is luck."""
    lowest = min((one.losses for one in validations.values()), key=np.mean)
    gaps = {name: one.losses - lowest for name, one in validations.items()}
    return next(name for name, gap in gaps.items() if gap.mean() <= gap.std() / np.sqrt(len(gap)))


def fit(examples: Examples, settings: Settings) -> Fit:
    examples, _ = usable(examples)
    travels = isinstance(settings, ForOtherHospitals)
    names = _TRAVELLING if travels else CANDIDATES
    validations = {name: _validate(name, examples, settings.seed) for name in names}
    name = _winner(validations)
    won = validations[name]
    scorer = CANDIDATES[name](examples, settings.seed).calibrated(*won.line)
    if travels and isinstance(scorer, Blend):
        charged = charge_for_unmeasured(scorer, examples.features, examples.matrix)
        unseen = won.unseen + charged.log_odds(examples.matrix) - scorer.log_odds(examples.matrix)
        scorer = charged.calibrated(*recalibration(unseen, examples.labels))
    details = {
        "chosen": name,
        "log_loss": {name: float(one.losses.mean()) for name, one in validations.items()},
        "uncertainty": asdict(Uncertainty.learn(won.unseen, won.by_fold)),
    }
    return Fit(examples.features, scorer, details)
