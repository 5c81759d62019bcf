"""Running a table estimator as a training method."""

from ml.errors import InputError
from ml.learners.method import Fit, Settings
from ml.models.examples import Examples
from ml.tables.estimator import PointsClassifier
from ml.tables.inputs import describe, reads_a_measurement, usable
from ml.tables.judging import tally
from ml.tables.limits import MAX_TERMS

NOTHING_PREDICTS = "No threshold on these measurements predicts the outcome; allow more variables."


def fit_table(learner: PointsClassifier, examples: Examples, settings: Settings) -> Fit:
    if settings.terms is not None and not 1 <= settings.terms <= MAX_TERMS:
        raise InputError(f"A table has from 1 to {MAX_TERMS} terms, not {settings.terms}.")
    if settings.max_variables is not None and settings.max_variables < 1:
        raise InputError("A table needs at least one variable.")
    examples, notes = usable(examples)
    learner.set_params(columns=[describe(feature) for feature in examples.features])
    learner.fit(examples.matrix, examples.labels, examples.patients)
    chosen = [examples.features[column] for column in learner.support_]
    if not reads_a_measurement(chosen):
        raise InputError(NOTHING_PREDICTS)
    observed = tally(learner.totals(examples.matrix), examples.labels)
    details = {"terms": learner.table_.terms, "notes": notes, "observed": observed}
    return Fit(chosen, learner.table_, details)
