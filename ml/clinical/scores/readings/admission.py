"""How the patient came in, and with what history."""

import numpy as np

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Read
from ml.clinical.scores.period import Period, last_of_row
from ml.features.series import Series

ADMISSION_TYPE = Variable("admission_type", "Type of admission", "patient")
SURGICAL_FACTS = ("scheduled_surgical", "unscheduled_surgical")


def admission_level(column: str, levels: dict[str, int]) -> Read:
    """A column known on admission, as the position of its band; other values are unknown."""

    def read(period: Period) -> Series:
        values = period.view.admission[column].to_list()
        return period.one_each(np.array([levels.get(value, np.nan) for value in values], np.float64))

    return read


def gravest_condition(period: Period, ranks: dict[str, int]) -> Series:
    """The highest rank among the conditions present: 0 if only absences are on record."""
    recorded = ((period.readings(name), rank) for name, rank in ranks.items())
    ranked = Series.merged(
        *(Series(flag.row, np.zeros_like(flag.seconds), flag.value * rank) for flag, rank in recorded)
    )
    return ranked[last_of_row(ranked)]
