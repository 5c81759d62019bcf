"""Running a table estimator as a training method."""

from collections.abc import Callable, Sequence

from ml.errors import InputError
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.tables.columns import Column
from ml.tables.estimator import PointsClassifier
from ml.tables.inputs import describe, usable
from ml.tables.judging import tally
from ml.tables.limits import MAX_TERMS


def fit_table(
    examples: Examples, settings: Settings, make: Callable[[Sequence[Column]], PointsClassifier]
) -> Fit:
    if settings.terms is not None and not 1 <= settings.terms <= MAX_TERMS:
        raise InputError(f"A table has from 1 to {MAX_TERMS} terms, not {settings.terms}.")
    if settings.max_variables is not None and settings.max_variables < 1:
        raise InputError("A table needs at least one variable.")
    examples, notes = usable(examples)
    learner = make([describe(feature) for feature in examples.features])
    return as_fit(learner.fit(examples.matrix, examples.labels), examples, notes)


def as_fit(learner: PointsClassifier, examples: Examples, notes: Sequence[str]) -> Fit:
    if not len(learner.support_):
        raise InputError("No threshold on these variables predicts the outcome; allow more variables.")
    details = {
        "terms": learner.table_.terms,
        "notes": list(notes),
        "observed": tally(learner.totals(examples.matrix), examples.labels),
    }
    return Fit([examples.features[column] for column in learner.support_], learner.table_, details)
