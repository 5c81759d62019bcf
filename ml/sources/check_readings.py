"""Judging readings: text into numbers, units into the catalogue's, the impossible set aside."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ml.arrays import Floats, Integers, encode, microseconds, positions
from ml.clinical.catalogue import Variable, variable
from ml.clinical.units import unit_key
from ml.clinical.vocabulary import MAX_TEXT
from ml.errors import InputError
from ml.sources.checks import UNKNOWN_STAY

# Tests from the ward count, but a reading weeks away from its stay has the wrong date or the wrong stay.
MARGIN = timedelta(days=7)

_YES_NO = {"yes": 1, "y": 1, "true": 1, "on": 1, "no": 0, "n": 0, "false": 0, "off": 0}
_FOREVER = np.iinfo(np.int64).max


class UnitNeededError(InputError):
    """A value came without a unit, and could be in several."""

    def __init__(self, entry: Variable, file: str | None, line: int | None) -> None:
        self.variable = entry
        where = f" ({file}, line {line})" if file else ""
        units = " or ".join(entry.accepted_units)
        super().__init__(f"{entry.label} has no unit{where} and could be {units}; give its unit.")


class Judged(NamedTuple):
    """Row for row with the readings."""

    # A position in the stays.
    stay: Integers
    # In the catalogue's unit; NaN for a retraction.
    value: Floats
    # The rows to set aside, and the reason for each.
    rejected: Integers
    reasons: list[str]
    # Values read on a scale that only their size gave away, by (variable, unit).
    assumed_units: dict[tuple[str, str], int]


@dataclass(frozen=True)
class _Rule:
    """How to read one variable labelled with one unit."""

    entry: Variable
    unit: str
    other_unit: str
    # low, high, divisor, offset, the other scale's divisor and offset, whole numbers only, is a state
    numbers: tuple[float, ...]


@lru_cache(maxsize=4096)
def _rule(name: str, unit: str) -> _Rule:
    entry = variable(name)
    scales = entry.scales(unit)
    usual, other = ((s.divisor, s.offset) for s in (scales[0], scales[-1])) if scales else [(np.nan, 0)] * 2
    whole = entry.kind == "flag" or bool(entry.levels)
    return _Rule(
        entry, unit, scales[-1].unit if scales else "", (*entry.limits, *usual, *other, whole, entry.holds)
    )


def _written_numbers(rows: pl.DataFrame) -> Floats:
    numbers = rows["value"].to_numpy(writable=True)
    worded = np.flatnonzero((rows["value"].is_null() & rows["text"].is_not_null()).to_numpy())
    if len(worded):
        texts = rows[worded]
        words: dict[str, float] = {}
        for name in texts["variable"].unique():
            entry = variable(name)
            meanings = _YES_NO if entry.kind == "flag" else {word: n for n, word in enumerate(entry.levels)}
            words |= {f"{name}={word}": float(number) for word, number in meanings.items()}
        text = pl.col("text").str.strip_chars().str.to_lowercase()
        # A result beyond a detection limit was measured, and the limit is the best figure for it.
        number = text.str.strip_chars_start("<>=≤≥ ").str.replace("−", "-").cast(pl.Float64, strict=False)
        word = pl.format("{}={}", "variable", text).replace_strict(
            words, default=None, return_dtype=pl.Float64
        )
        numbers[worded] = texts.select(pl.coalesce(number, word)).to_series().to_numpy()
    return numbers


def _convert(written: Floats, divisor: Floats, offset: Floats) -> Floats:
    # Rounding takes off the float error that would push 106.08 µmol/L below a band at 1.2 mg/dL.
    with np.errstate(over="ignore"):
        return np.round((written - offset) / divisor, 9)


class ReadingJudge:
    def __init__(self, stays: pl.DataFrame) -> None:
        self._stay_ids = stays["stay_id"].to_list()
        spans = stays.select(
            earliest=pl.min_horizontal("admitted_at", "hospital_admitted_at") - MARGIN,
            latest=pl.col("discharged_at") + MARGIN,
        )
        # The extra entry is for readings whose stay is unknown.
        self._earliest, self._latest = (
            np.append(end.to_physical().fill_null(_FOREVER).to_numpy(), 0) for end in spans
        )

    def judge(self, rows: pl.DataFrame) -> Judged:
        """`rows` are READINGS, all with a variable."""
        (name_code, names), (unit_code, units) = encode(rows["variable"]), encode(rows["unit"])
        rule_code, rules = _rules_in_use(name_code * len(units) + unit_code, names, units)
        low, high, divisor, offset, other_divisor, other_offset, whole, holds = np.array(
            [r.numbers for r in rules]
        ).T

        stay = positions(rows["stay_id"], self._stay_ids)
        time = microseconds(rows["time"].to_physical().fill_null(0))
        written = _written_numbers(rows)
        retracted = rows["retracted"].fill_null(False).to_numpy()
        flagged = rows["problem"].is_not_null().to_numpy()

        def possible(value: Floats, code: Integers) -> np.ndarray:
            in_range = (value >= low[code]) & (value <= high[code])
            return in_range & (~whole.astype(bool)[code] | (value == np.rint(value)))

        value = _convert(written, divisor[rule_code], offset[rule_code])
        acceptable = possible(value, rule_code)
        assumed: dict[tuple[str, str], int] = {}
        doubtful = np.flatnonzero(~acceptable & ~np.isnan(written) & ~retracted & ~flagged)
        for code in np.unique(rule_code[doubtful]):
            rule, some = rules[code], doubtful[rule_code[doubtful] == code]
            if rule.entry.needs_unit and not unit_key(rule.unit):
                value[some] = _only_zeros(rule.entry, rows[some], written[some])
            else:
                value[some] = _convert(written[some], other_divisor[code], other_offset[code])
            acceptable[some] = possible(value[some], rule_code[some])
            if rule.other_unit and acceptable[some].any():
                key = rule.entry.name, rule.other_unit
                assumed[key] = assumed.get(key, 0) + int(acceptable[some].sum())
        value[retracted] = np.nan

        faults = {
            UNKNOWN_STAY: stay < 0,
            "No time": rows["time"].is_null().to_numpy(),
            "Over a week before the stay": (time < self._earliest[stay]) & ~holds.astype(bool)[rule_code],
            "Over a week after the stay": time > self._latest[stay],
            f"A measurement_id must be plain text of at most {MAX_TEXT} characters": _bad_ids(
                rows["measurement_id"]
            ),
            "No number": np.isnan(written) & ~retracted,
        }
        rejected = np.flatnonzero(
            flagged | np.logical_or.reduce(list(faults.values())) | ~(acceptable | retracted)
        )
        reasons = np.select(
            [flagged[rejected], *(applies[rejected] for applies in faults.values())],
            [rows["problem"].gather(rejected).to_numpy(), *(np.array(reason, object) for reason in faults)],
            np.array([_value_problem(rule) for rule in rules], object)[rule_code[rejected]],
        )
        return Judged(stay, value, rejected, reasons.tolist(), assumed)


def _rules_in_use(pair: Integers, names: list[str], units: list[str]) -> tuple[Integers, list[_Rule]]:
    in_use = np.bincount(pair) > 0
    rules = [_rule(names[code // len(units)], units[code % len(units)]) for code in np.flatnonzero(in_use)]
    return (in_use.cumsum() - 1)[pair], rules


def _only_zeros(entry: Variable, rows: pl.DataFrame, written: Floats) -> Floats:
    """Zero is the same in every unit, and is how feeds stop an infusion. Anything else would be a guess."""
    if written.any():
        first = rows.row(int(np.flatnonzero(written)[0]), named=True)
        raise UnitNeededError(entry, first["file"], first["line"])
    return written


def _bad_ids(ids: pl.Series) -> np.ndarray:
    if ids.null_count() == len(ids):
        return np.zeros(len(ids), bool)
    return (
        ((ids.str.len_chars() > MAX_TEXT) | ids.str.contains("\0", literal=True)).fill_null(False).to_numpy()
    )


def _value_problem(rule: _Rule) -> str:
    entry = rule.entry
    if unit_key(rule.unit) and not entry.scales(rule.unit):
        return f"{entry.label} is not measured in '{rule.unit[:40]}'"
    return f"Not a possible value ({entry.limits[0]:g} to {entry.limits[1]:g} {entry.unit}".rstrip() + ")"
