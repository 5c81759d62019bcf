"""Which features a table may use, and what the catalogue knows about each."""

from collections.abc import Iterable, Sequence

import numpy as np

from ml.clinical.catalogue import SITE_PREFIX, STAY_FACTS, variable
from ml.errors import InputError
from ml.features.engine import Feature
from ml.models.examples import Examples
from ml.models.requirements import measured
from ml.outcomes.outcome import Outcome
from ml.tables.columns import Column

FACTS = ("age", "scheduled_surgical", "unscheduled_surgical", "hours_before_icu")
_SHORTEST_WINDOW_HOURS = 24

# Only what can be read off a chart. A single urine entry says more about how often the bag was emptied
# than about the kidneys, so amounts are only ever totalled.
_STATISTICS = {
    "reading": ("min", "max", "last"),
    "amount": ("total",),
    "state": ("min", "max", "last"),
    "flag": ("last",),
}
# Decisions that would make the score fulfil itself, charting aids, and BUN's twin.
_NOT_SEVERITY = {
    *("treatment_limit", "culture_taken", "hypercapnic_target", "gcs_verbal_untestable"),
    *("irrigant_in", "irrigant_out", "urea"),
}
# Body size is no reason for points, and the organ flags are themselves thresholds on other variables.
_UNUSED_GROUPS = ("body", "organs")
_SITE_DECIMALS = 6
_MIN_VENTILATED = 20


def may_use(name: str) -> bool:
    if name in STAY_FACTS:
        return name in FACTS
    return name not in _NOT_SEVERITY and variable(name).group not in _UNUSED_GROUPS


def reads_a_measurement(chosen: Iterable[Feature]) -> bool:
    """No model gives a risk from age and admission facts alone."""
    return any(feature.variable not in STAY_FACTS for feature in chosen)


def features(outcome: Outcome, variables: Sequence[str]) -> list[Feature]:
    return [Feature(fact) for fact in FACTS] + [
        Feature(name, statistic, max(outcome.hours, _SHORTEST_WINDOW_HOURS))
        for name in filter(may_use, variables)
        for statistic in _STATISTICS[variable(name).kind]
    ]


def describe(feature: Feature) -> Column:
    entry = variable(feature.variable)
    risk, normal = entry.risk, entry.normal
    if risk == "u" and feature.statistic in ("min", "max"):
        risk = "falling" if feature.statistic == "min" else "rising"
    if entry.holds and normal is None and entry.name not in STAY_FACTS:
        # A treatment or diagnosis that was never charted is absent, and only its presence can score.
        risk, normal = "rising", (entry.limits[0], entry.limits[0])
    decimals = _SITE_DECIMALS if entry.name.startswith(SITE_PREFIX) else entry.decimals
    return Column(entry.name, risk, normal, decimals)


def usable(examples: Examples) -> tuple[Examples, list[str]]:
    """The examples without the variables that would mislead here, and a sentence on each one left out."""
    present = measured(examples.features, examples.matrix)
    left_out = {}
    if "respiratory_rate" in present:
        charted = present["respiratory_rate"]
        # A table restricted to a few variables may not see ventilation, but scarce rates still give it away.
        ventilated = _ventilated(examples)
        among = charted[ventilated] if ventilated.sum() >= _MIN_VENTILATED else charted
        if among.mean() < 0.5:
            left_out["respiratory_rate"] = (
                "Respiratory rate was left out: these data chart it for few patients, or only for those "
                "breathing unaided, so its points would not hold for a ventilated patient."
            )
    kept = [f for f in examples.features if f.variable not in left_out and present[f.variable].any()]
    if not kept:
        raise InputError(" ".join([*left_out.values(), "These stays have none of the variables allowed."]))
    return examples.columns(kept), list(left_out.values())


def _ventilated(examples: Examples) -> np.ndarray:
    columns = [column for column, f in enumerate(examples.features) if f.variable == "ventilated"]
    return (examples.matrix[:, columns] == 1).any(axis=1)
