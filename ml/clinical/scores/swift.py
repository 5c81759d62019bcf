"""The Stability and Workload Index for Transfer, for a patient about to leave the ICU."""

from ml.clinical.catalogue import Variable
from ml.clinical.scores.items import Criterion, Item, Note, item
from ml.clinical.scores.period import DAY, Mask, Period
from ml.clinical.scores.readings.admission import admission_level
from ml.clinical.scores.readings.breathing import WITHOUT_FIO2, pf_ratio
from ml.clinical.scores.readings.consciousness import gcs_item
from ml.clinical.scores.score import Grade, Score

_SOURCES = {"emergency": 0, "ward": 1, "step_down": 1, "other_hospital": 1, "theatre": 2, "icu": 2, "home": 2}
_source = admission_level("admitted_from", _SOURCES)


def _from_elsewhere(period: Period) -> Mask:
    source = _source(period)
    return period.has(source[source.value == _SOURCES["theatre"]])


SWIFT = Score(
    "swift",
    "SWIFT",
    "Gajic et al., 2008",
    timing="latest",
    items=(
        Item(
            Criterion(
                Variable("admitted_from", "Admitted from", "patient"),
                {"emergency department": 0, "ward or other hospital": 8, "elsewhere": 0},
                _source,
            ),
            notes=(
                Note("The published table has no row for this source, such as theatre.", _from_elsewhere),
            ),
        ),
        Item(
            Criterion(
                Variable("days_in_icu", "Time in ICU", "patient", "days", decimals=1),
                "<2: 0, <=10: 1, >10: 14",
                lambda period: period.one_each(period.seconds_in_icu / DAY),
                uses=("hours_in_icu",),
            )
        ),
        Item(Criterion("pf_ratio", "<100: 13, <150: 10, <=400: 5, >400: 0", pf_ratio), notes=(WITHOUT_FIO2,)),
        gcs_item("<=7: 24, <=10: 14, <=14: 6, >14: 0"),
        item("paco2", "<=45: 0, >45: 5"),
    ),
    # No "low risk": a patient who is nowhere near fit to leave can have few points.
    grades=(Grade("High risk", 15, "warning"),),
    remark="Readmission or unexpected death, were the patient to leave now. High risk is 15 or more.",
)
