"""What is known of a patient about to leave: last values, the last day, and time off support."""

from collections.abc import Sequence

from ml.clinical.catalogue import variable
from ml.features.engine import Feature
from ml.learners.shapes import is_bedside
from ml.tables.inputs import FACTS, may_use

DAY = 24
# Tests are repeated less often as a patient recovers, but an older result describes another illness.
LAB_HOURS = 72
_WEANED = ("ventilated", "any_vasopressor")
_DRUGS = ("vasopressor", "norepinephrine", "epinephrine", "dopamine", "phenylephrine", "vasopressin")
# Settings linger on the chart after the ventilator has gone, and scales are read as their total.
_UNUSED = (*_DRUGS, "pf_ratio", "peep", "fio2", "etco2", "sedated", "gcs_eye", "gcs_verbal", "gcs_motor")


def discharge_features(variables: Sequence[str]) -> list[Feature]:
    facts = [Feature(fact) for fact in (*FACTS, "sex", "hours_in_icu")]
    wanted = [
        name
        for name in variables
        if name in (*_WEANED, "treatment_limit") or (may_use(name) and name not in _UNUSED)
    ]
    return facts + [feature for name in wanted for feature in _summaries(name)]


def _summaries(name: str) -> list[Feature]:
    """None of these counts or times the entries."""
    entry = variable(name)
    if name in _WEANED:
        return [Feature(name, "hours_off")]
    if entry.holds:
        return [Feature(name)]
    if entry.kind == "amount":
        return [Feature(name, "total", DAY)]
    if name == "gcs":
        return [Feature(name, "last", LAB_HOURS)]
    if is_bedside(entry):
        day = [Feature(name, statistic, DAY, hourly=True) for statistic in ("mean", "min", "max", "slope")]
        return [*day, Feature(name, "mean", DAY / 4, hourly=True)]
    return [Feature(name, "last", LAB_HOURS), Feature(name, "change", LAB_HOURS)]
