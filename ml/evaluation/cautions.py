"""What a reader must be told before any figure."""

import numpy as np

from ml.evaluation.metrics import rarer_count
from ml.models.examples import Examples

# The usual minimum for validating a risk model, for each of the two outcomes.
ENOUGH_TO_TRUST = 100


def is_too_small(held_out_labels: np.ndarray) -> bool:
    return rarer_count(held_out_labels) < ENOUGH_TO_TRUST


def cautions(cohort: Examples, held_out_labels: np.ndarray, unscored: int) -> list[str]:
    said = []
    if is_too_small(held_out_labels):
        events = int(held_out_labels.sum())
        said.append(
            f"This cohort is too small to trust. Of its {len(cohort):,} stays, those held out to judge the "
            f"model were {events:,} with the outcome and {len(held_out_labels) - events:,} without; "
            f"at least {ENOUGH_TO_TRUST} of each are needed."
        )
    if short := sum(count for reason, count in cohort.excluded.items() if reason.startswith("Follow-up")):
        said.append(
            f"The source cannot promise a year of follow-up for {short:,} of the {short + len(cohort):,} "
            "otherwise eligible stays. They are left out whether or not a death is on record, because "
            "keeping only the deaths would inflate mortality."
        )
    if unscored:
        said.append(
            f"The model gave no risk for {unscored:,} of the {unscored + len(held_out_labels):,} stays held "
            "out, which lack its required inputs. Every comparison leaves them out."
        )
    return said
