"""Units side by side for one selection, as they may be published. Pages, exports and the API show this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from ml.units.disclosure import Value, Withheld
from ml.units.funnel import FEWEST_EXPECTED, WARNING, Funnel, exact_interval, shrunken
from ml.units.measures import MEASURES, Sums
from ml.units.months import first_of
from ml.units.selection import CASE_MIX_KEYS, Selection

VERDICTS = {
    "high": "Higher than expected",
    "low": "Lower than expected",
    "watch_high": "Possibly higher",
    "watch_low": "Possibly lower",
    "as_expected": "As expected",
    "too_few": "Too few to judge",
}
ESTIMATES = {
    "smr_low": "The lower end of the mortality ratio's exact 95% interval.",
    "smr_high": "Its upper end.",
    "shrunken": "The mortality ratio, drawn towards 1 by as much as chance explains.",
    "shrunken_low": "The lower end of its 95% interval.",
    "shrunken_high": "Its upper end.",
}

Place = Mapping[str, Any]


@dataclass(frozen=True)
class Row:
    # The unit, or all the units of a hospital.
    places: Sequence[Place]
    values: dict[str, Value]
    # Keys of VERDICTS, by the case-mix model and by SAPS II.
    verdict: str
    verdict_classic: str

    @property
    def is_flagged(self) -> bool:
        return self.verdict in ("high", "low")

    def number(self, key: str) -> float | None:
        value = self.values[key]
        return None if isinstance(value, Withheld) else value


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    together: dict[str, Value]
    funnel: Funnel


def compare(cube: pl.DataFrame, places: Sequence[Place], selection: Selection) -> Comparison:
    totals = cube.lazy().filter(selection.rows).drop("month", *CASE_MIX_KEYS).group_by("place").sum()
    sums = {row.pop("place"): row for row in totals.collect().iter_rows(named=True)}
    groups = defaultdict(list)
    for place in places:
        if place["place"] in sums and selection.peers in ("all", *place["peer_groups"]):
            groups[place["hospital"] if selection.by_hospital else place["place"]].append(place)

    def added(some: Sequence[Place]) -> Sums:
        rows = [sums[place["place"]] for place in some]
        return {name: sum(row[name] for row in rows) for name in rows[0]} | _capacity(some, selection)

    each = [added(some) for some in groups.values()]
    # Verdicts alone rest on the exact counts: rounding must not raise or hide an alarm.
    deaths, expected, classic = (
        np.array([row[name] for row in each]) for name in ("deaths", "expected", "expected_classic")
    )
    everyone = [place for some in groups.values() for place in some]
    rows = map(
        Row, groups.values(), _published(each), _verdicts(deaths, expected), _verdicts(deaths, classic)
    )
    together = _published([added(everyone)])[0] if everyone else {}
    return Comparison(list(rows), together, Funnel.of(deaths, expected))


def _capacity(places: Sequence[Place], selection: Selection) -> dict[str, float]:
    """The days, and bed-days, that these units' records cover in the period; 0 if any is unknown."""
    spans = []
    for place in places:
        if not place["first_day"]:
            return {"open_days": 0, "open_bed_days": 0}
        start = date.fromisoformat(place["first_day"]).toordinal()
        end = date.fromisoformat(place["last_day"]).toordinal() + 1
        if selection.first_month is not None:
            start = max(start, first_of(selection.first_month).toordinal())
        if selection.last_month is not None:
            end = min(end, first_of(selection.last_month + 1).toordinal())
        spans.append((start, end, place["beds"]))
    starts, ends, beds = zip(*spans, strict=True)
    return {
        "open_days": max(ends) - min(starts),
        "open_bed_days": sum((end - start) * size for start, end, size in spans) if all(beds) else 0,
    }


def _verdicts(observed: np.ndarray, expected: np.ndarray) -> list[str]:
    funnel = Funnel.of(observed, expected)
    flags = funnel.flags(observed, expected), funnel.flags(observed, expected, WARNING)
    return [
        "too_few" if size < FEWEST_EXPECTED else alarm or (f"watch_{warning}" if warning else "as_expected")
        for size, alarm, warning in zip(expected, *flags, strict=True)
    ]


def _published(each: Sequence[Sums]) -> list[dict[str, Value]]:
    rows = [{measure.key: measure.compute(sums) for measure in MEASURES} for sums in each]
    shown = [row for row in rows if not isinstance(row["smr"], Withheld)]
    observed, expected = (np.array([row[name] for row in shown], float) for name in ("observed", "expected"))
    estimates = np.round([*exact_interval(observed, expected), *shrunken(observed, expected)], 2)
    for row in rows:
        row.update(dict.fromkeys(ESTIMATES, row["smr"]))
    for row, values in zip(shown, estimates.T.tolist(), strict=True):
        row.update(zip(ESTIMATES, values, strict=True))
    return rows
