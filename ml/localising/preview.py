"""What training would have to work with, found before anything is fitted."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ml.errors import InputError
from ml.evaluation import cohort
from ml.evaluation.cautions import ENOUGH_TO_TRUST, is_too_small
from ml.evaluation.report import plain
from ml.learners.method import Settings
from ml.localising.leaks import LeakGuard
from ml.models.examples import gather_examples
from ml.models.training import checked_holdout
from ml.outcomes.outcome import Outcome
from ml.records import Records


def preview(outcome: Outcome, parts: Iterable[Records], settings: Settings) -> dict[str, Any]:
    guard = LeakGuard()
    # Hourly methods read only catalogue variables.
    watchers = [] if outcome.is_hourly else [guard.watch]
    examples = gather_examples(outcome.under(asdict(settings)), parts, lambda _: [], watchers)
    found = {"cohort": cohort.describe(examples), "needed": ENOUGH_TO_TRUST}
    try:
        held_out = checked_holdout(examples, settings)
    except InputError as error:
        return plain(found | {"problem": str(error)})
    columns = guard.screen(examples.rows(~held_out)) if watchers else []
    return plain(
        found
        | {
            "training": cohort.size(examples.stays.filter(~held_out)),
            "held_out": cohort.size(examples.stays.filter(held_out)),
            "too_small": is_too_small(examples.labels[held_out]),
            "columns": [asdict(column) for column in columns],
        }
    )
