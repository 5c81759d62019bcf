"""Judging readings: text into numbers, units into the catalogue's, the impossible set aside."""

from datetime import timedelta
from typing import Any

import polars as pl

from ml.clinical.catalogue import Variable, variable
from ml.clinical.units import unit_key
from ml.errors import InputError
from ml.sources.checks import UNKNOWN_STAY, first_problem

# Tests from the ward count, but a reading weeks away from its stay has the wrong date or the wrong stay.
MARGIN = timedelta(days=7)

_YES_NO = {"yes": 1, "y": 1, "true": 1, "on": 1, "no": 0, "n": 0, "false": 0, "off": 0}
_RULES = pl.Schema(
    {
        "variable": pl.String,
        "unit": pl.String,
        **dict.fromkeys(("low", "high", "divisor", "offset", "other_divisor", "other_offset"), pl.Float64),
        "other_unit": pl.String,
        "whole": pl.Boolean,
        "holds": pl.Boolean,
        "unit_problem": pl.String,
        "range_problem": pl.String,
    }
)


class UnitNeededError(InputError):
    """A value came without a unit, and could be in several."""

    def __init__(self, entry: Variable, file: str | None, line: int | None) -> None:
        self.variable = entry
        where = f" ({file}, line {line})" if file else ""
        units = " or ".join(entry.accepted_units)
        super().__init__(f"{entry.label} has no unit{where} and could be {units}; give its unit.")


def _rule(entry: Variable, unit: str) -> dict[str, Any]:
    low, high = entry.limits
    scales = entry.scales(unit)
    rule = {
        "variable": entry.name,
        "unit": unit,
        "low": low,
        "high": high,
        "whole": entry.kind == "flag" or bool(entry.levels),
        "holds": entry.holds,
        "range_problem": f"Not a possible value ({low:g} to {high:g} {entry.unit}".rstrip() + ")",
    }
    if not scales:
        return rule | {"unit_problem": f"{entry.label} is not measured in '{unit[:40]}'"}
    usual, other = scales[0], scales[-1]
    return rule | {
        "divisor": usual.divisor,
        "offset": usual.offset,
        "other_divisor": other.divisor,
        "other_offset": other.offset,
        "other_unit": other.unit,
    }


def _rules(rows: pl.DataFrame) -> pl.DataFrame:
    rules = []
    for name, unit in rows.select("variable", "unit").unique().sort("variable").iter_rows():
        entry = variable(name)
        if entry.needs_unit and not unit_key(unit):
            # Zero is the same in every unit, which is how feeds stop an infusion.
            bare = rows.filter(pl.col("value") != 0, pl.col("problem").is_null(), variable=name, unit=unit)
            if bare.height:
                raise UnitNeededError(entry, bare["file"][0], bare["line"][0])
            rules.append(_rule(entry, entry.unit) | {"unit": unit})
        else:
            rules.append(_rule(entry, unit))
    return pl.DataFrame(rules, schema=_RULES)


def _numbers(rows: pl.DataFrame) -> pl.DataFrame:
    if rows["text"].null_count() == rows.height:
        return rows
    text = pl.col("text").str.strip_chars().str.to_lowercase()
    words = {}
    for name in rows["variable"].unique():
        entry = variable(name)
        meanings = _YES_NO if entry.kind == "flag" else {word: n for n, word in enumerate(entry.levels)}
        words |= {f"{name}={word}": float(number) for word, number in meanings.items()}
    # A result beyond a detection limit was measured, and the limit is the best figure for it.
    number = text.str.strip_chars_start("<>=≤≥ ").str.replace("−", "-").cast(pl.Float64, strict=False)
    word = pl.format("{}={}", "variable", text).replace_strict(words, default=None, return_dtype=pl.Float64)
    parsed = rows.filter(pl.col("value").is_null()).select(pl.coalesce(number, word)).to_series()
    return rows.with_columns(rows["value"].clone().scatter(rows["value"].is_null().arg_true(), parsed))


def check_readings(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Mapped READINGS with `value` converted, the number `written`, any `assumed_unit`, and any `problem`.

    A retraction comes out with the value NaN.
    """
    rows = _numbers(rows).with_columns(pl.col("unit").fill_null(""), pl.col("retracted").fill_null(False))
    spans = stays.select(
        "stay_id",
        earliest=pl.min_horizontal("admitted_at", "hospital_admitted_at") - MARGIN,
        latest=pl.col("discharged_at") + MARGIN,
    )

    def converted(prefix: str) -> pl.Expr:
        # Rounding takes off the float error that would push 106.08 µmol/L below a band at 1.2 mg/dL.
        return ((pl.col("written") - pl.col(f"{prefix}offset")) / pl.col(f"{prefix}divisor")).round(9)

    def possible(value: pl.Expr) -> pl.Expr:
        return value.is_between("low", "high") & (~pl.col("whole") | (value == value.round()))

    value, time, kept = pl.col("value"), pl.col("time"), ~pl.col("retracted")
    rescaled = ~possible(converted("")) & possible(converted("other_"))
    return (
        rows.lazy()
        .rename({"value": "written"})
        .join(_rules(rows).lazy(), on=["variable", "unit"], how="left", maintain_order="left")
        .join(spans.lazy(), on="stay_id", how="left", maintain_order="left")
        .with_columns(
            value=pl.when(rescaled).then(converted("other_")).otherwise(converted("")),
            assumed_unit=pl.when(rescaled).then("other_unit"),
        )
        .with_columns(
            first_problem(
                (pl.col("earliest").is_null(), UNKNOWN_STAY),
                (time.is_null(), "No time"),
                (kept & pl.col("written").is_null() & pl.col("text").is_null(), "No value"),
                (kept & pl.col("written").fill_nan(None).is_null(), "Not a number"),
                (kept & pl.col("unit_problem").is_not_null(), pl.col("unit_problem")),
                (kept & ~possible(value), pl.col("range_problem")),
                (~pl.col("holds") & (time < pl.col("earliest")), "Over a week before the stay"),
                (time > pl.col("latest"), "Over a week after the stay"),
            ),
            value=pl.when(kept).then(value).otherwise(float("nan")),
            available_at=pl.max_horizontal("time", "available_at"),
        )
        .drop(*(name for name in _RULES if name not in ("variable", "unit")), "earliest", "latest")
        .collect()
    )
