"""Each published measure, from a unit's sums. All pass through `disclosure`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ml.units.disclosure import SMALLEST, Value, Withheld, count, mean, part, ratio, share

UNEXPECTED_BELOW = 0.2
MORTALITY, RESOURCES, DISCHARGE, CASE_MIX = GROUPS = ("Mortality", "Resources", "Discharge", "Case mix")

Sums = Mapping[str, float]


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    group: str
    format: str
    meaning: str
    compute: Callable[[Sums], Value]


def _expected(sums: Sums, name: str, among: str) -> Value:
    if not sums[name]:
        return Withheld.UNAVAILABLE
    return Withheld.HIDDEN if sums[among] < SMALLEST else round(sums[name], 1)


def _standardised(events: str, expected: str, among: str) -> Callable[[Sums], Value]:
    return lambda sums: ratio(part(sums[events], sums[among]), _expected(sums, expected, among), 2)


def _share(events: str, among: str) -> Callable[[Sums], Value]:
    return lambda sums: share(sums[events], sums[among])


def _mean(total: str, among: str, decimals: int) -> Callable[[Sums], Value]:
    return lambda sums: mean(sums[total], sums[among], decimals)


def _core_ratio(sums: Sums) -> Value:
    if not (sums["origin_known"] or sums["destination_known"] or sums["aim_known"]):
        return Withheld.UNAVAILABLE
    return _standardised("core_deaths", "core_expected", "core_known")(sums)


def _resource_use(sums: Sums) -> Value:
    if 0 < sums["resource_survivors"] < SMALLEST:
        return Withheld.HIDDEN
    return ratio(sums["resource_days"], sums["resource_expected"], 2)


def _occupancy(name: str, decimals: int) -> Callable[[Sums], Value]:
    return lambda sums: (
        Withheld.HIDDEN
        if sums[name] and sums["stays"] < SMALLEST
        else ratio(sums["bed_days"], sums[name], decimals)
    )


def _readmission(key: str, within: str) -> tuple[Measure, Measure]:
    events, among = f"readmitted_{key}", f"followed_{key}"
    return (
        Measure(
            events, f"Readmitted in {within}", DISCHARGE, ".1%",
            f"Back in intensive care within {within}, of those sent to a ward.",
            _share(events, among),
        ),
        Measure(
            f"{events}_ratio", f"Adjusted, {within}", DISCHARGE, ".2f",
            "Those readmissions over the number expected from severity, age, ventilation and surgery.",
            _standardised(events, f"expected_{key}", among),
        ),
    )  # fmt: skip


MEASURES = (
    Measure(
        "admissions", "Admissions", MORTALITY, ",.0f",
        "Hospital admissions whose intensive care began here.",
        lambda sums: count(sums["admissions"]),
    ),
    Measure(
        "observed", "Deaths", MORTALITY, ",.0f",
        "Deaths before leaving hospital.",
        lambda sums: part(sums["deaths"], sums["known"]),
    ),
    Measure(
        "expected", "Expected", MORTALITY, ",.1f",
        "Deaths expected from the first 24 hours, among admissions whose outcome is known.",
        lambda sums: _expected(sums, "expected", "known"),
    ),
    Measure(
        "smr", "Mortality ratio", MORTALITY, ".2f",
        "Deaths over expected deaths (SMR), with its exact 95% interval.",
        _standardised("deaths", "expected", "known"),
    ),
    Measure(
        "smr_classic", "By SAPS II", MORTALITY, ".2f",
        "The ratio with expected deaths from SAPS II, recalibrated to this dataset.",
        _standardised("deaths", "expected_classic", "known"),
    ),
    Measure(
        "smr_core", "Without transfers or palliative", MORTALITY, ".2f",
        "The ratio without those recorded as transferred between hospitals or admitted for comfort care.",
        _core_ratio,
    ),
    Measure(
        "stays", "ICU stays", RESOURCES, ",.0f",
        "All stays, including readmissions and moves from other units.",
        lambda sums: count(sums["stays"]),
    ),
    Measure(
        "mean_days", "Mean stay, days", RESOURCES, ".1f",
        "Of the stays that have ended.",
        _mean("days", "ended", 1),
    ),
    Measure(
        "sru", "Resource use", RESOURCES, ".2f",
        "ICU days over those expected for this many survivors of this severity (SRU).",
        _resource_use,
    ),
    Measure(
        "beds_in_use", "Beds in use", RESOURCES, ".1f",
        "On average over the period.",
        _occupancy("open_days", 1),
    ),
    Measure(
        "occupancy", "Occupancy", RESOURCES, ".0%",
        "Beds in use, of all the beds that the unit's records name.",
        _occupancy("open_bed_days", 2),
    ),
    *_readmission("48h", "48 h"),
    *_readmission("7d", "7 days"),
    Measure(
        "out_of_hours", "Out of hours", DISCHARGE, ".1%",
        "Sent to a ward between 22:00 and 07:00.",
        _share("out_of_hours", "clocked"),
    ),
    Measure(
        "delayed", "Delayed", DISCHARGE, ".1%",
        "Sent to a ward more than 4 hours after being ready.",
        _share("delayed", "ready_known"),
    ),
    Measure(
        "mean_risk", "Mean risk", CASE_MIX, ".1%",
        "The average expected risk of death.",
        _mean("expected", "known", 3),
    ),
    Measure(
        "mean_saps2", "Mean SAPS II", CASE_MIX, ".0f",
        "What was not measured earns no points.",
        _mean("saps2", "admissions", 0),
    ),
    Measure(
        "transfers_in", "Transfers in", CASE_MIX, ".1%",
        "Admitted from another hospital.",
        _share("transfers_in", "origin_known"),
    ),
    Measure(
        "transfers_out", "Transfers out", CASE_MIX, ".1%",
        "Sent from intensive care to another hospital.",
        _share("transfers_out", "destination_known"),
    ),
    Measure(
        "palliative", "Palliative", CASE_MIX, ".1%",
        "On comfort care within 4 hours of admission.",
        _share("palliative", "aim_known"),
    ),
    Measure(
        "completeness", "Values recorded", CASE_MIX, ".0%",
        "Of ten core vital signs and blood tests, in the first 24 hours.",
        _mean("completeness", "admissions", 2),
    ),
    Measure(
        "unknown_outcomes", "Outcome unknown", CASE_MIX, ",.0f",
        "Admissions left out of deaths and expected deaths alike.",
        lambda sums: count(sums["admissions"] - sums["known"]),
    ),
)  # fmt: skip
