"""Published values as the cells of tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ml.units.comparison import VERDICTS, Row
from ml.units.disclosure import SMALLEST, Value, Withheld
from ml.units.measures import GROUPS, MEASURES, Measure

_TONES = {"high": "danger", "low": "success", "watch_high": "warning", "watch_low": "info"}
_PLAIN_COUNTS = ("admissions", "stays", "unknown_outcomes")
_GROUPS = {group: [measure for measure in MEASURES if measure.group == group] for group in GROUPS}

Values = Mapping[str, Value]


class Cell(NamedTuple):
    text: str
    note: str = ""
    style: str = "number"


class Verdict(NamedTuple):
    text: str
    tone: str
    note: str


def cell(measure: Measure, values: Values) -> Cell:
    value = values.get(measure.key, Withheld.UNAVAILABLE)
    if isinstance(value, Withheld):
        is_small = value is Withheld.HIDDEN and measure.key in _PLAIN_COUNTS
        return Cell(f"under {SMALLEST}" if is_small else value, style="number withheld")
    interval = f"{values['smr_low']:.2f} to {values['smr_high']:.2f}" if measure.key == "smr" else ""
    return Cell(format(value, measure.format), interval)


def verdict(row: Row) -> Verdict:
    """With whether a flag survives a change of risk model."""
    note = ""
    if row.is_flagged:
        note = "Also by SAPS II" if row.verdict_classic == row.verdict else "Not by SAPS II"
    elif row.verdict_classic in ("high", "low"):
        note = f"Flagged {row.verdict_classic} by SAPS II"
    return Verdict(VERDICTS[row.verdict], _TONES.get(row.verdict, ""), note)


def units_down(rows: Sequence[tuple[dict[str, Any], Values]]) -> list[dict[str, Any]]:
    """A table for each group of measures. Each row is given as its heading and its values."""
    return [
        {
            "title": group,
            "measures": measures,
            "rows": [heading | {"cells": [cell(m, values) for m in measures]} for heading, values in rows],
        }
        for group, measures in _GROUPS.items()
    ]


def measures_down(columns: Mapping[str, Values]) -> dict[str, Any]:
    return {
        "columns": list(columns),
        "groups": [
            (group, [(m, [cell(m, values) for values in columns.values()]) for m in measures])
            for group, measures in _GROUPS.items()
        ],
    }
