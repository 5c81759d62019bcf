"""From scattered evidence of treatments to states that start, change and end.

Each bag, prescription or charted item is a course of its own. The state is what all courses add up to.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta

import polars as pl

from ml.clinical.catalogue import VARIABLES
from ml.sources.databases.deferral import defer
from ml.sources.databases.doses import DRUGS, in_catalogue_units

_FLAGS = [name for name, entry in VARIABLES.items() if entry.group == "support" and entry.kind == "flag"]
_UNITS = {name: VARIABLES[name].unit for name in DRUGS}
_LOW_FLOW, _NON_INVASIVE, _INVASIVE = 1, 3, 4
_SHORTEST = timedelta(minutes=1)
# An end later than this after discharge says nothing about the stay.
_AFTERMATH = timedelta(days=2)

_STATE = ("stay_id", "variable")
_COURSE = (*_STATE, "course")
_KEPT = (*_COURSE, "time", "available_at", "value", "lapse_hours", "is_end", "discharged_at", "file", "line")
_variable, _time, _value, _is_end = map(pl.col, ("variable", "time", "value", "is_end"))
_is_oxygen = _variable == "oxygen_support"
# Someone just off a ventilator is taken to be on oxygen until a device is charted.
_off = pl.when(_is_oxygen).then(float(_LOW_FLOW)).otherwise(0.0)


def settle(batches: Iterable[pl.DataFrame], stays: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """READINGS from EVENTS."""
    backwards = (_variable.is_not_null() & (pl.col("until") < _time)).fill_null(False)
    treatments = _variable.is_in([*_FLAGS, *DRUGS, "oxygen_support"]) & _value.is_finite() & (_value >= 0)
    wanted = (treatments & ~backwards) | (_variable == "weight")
    for rows in defer(batches, wanted, lambda rows: _settled(rows, stays), stays):
        if "until" in rows:
            problem = pl.when(backwards).then(pl.lit("Ends before it starts"))
            rows = rows.with_columns(pl.coalesce("problem", problem))
        yield rows


def _settled(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    weights = rows.filter(_variable == "weight")
    treatments = rows.filter(_variable != "weight").with_columns(pl.max_horizontal("available_at", "time"))
    treatments = in_catalogue_units(treatments, weights.filter(unit="kg"))
    treatments = treatments.join(stays.select("stay_id", "discharged_at"), on="stay_id", how="left")
    states = _overlaid(_with_lapses(_with_stated_ends(_as_oxygen_support(treatments))))

    ventilated = states.filter(_is_oxygen).with_columns(
        variable=pl.lit("ventilated"), value=(_value == _INVASIVE).cast(pl.Float64)
    )
    # "Not ventilated" says nothing about the oxygen of a patient who was not on a ventilator.
    was_ventilated = (_value.shift().over(_STATE) >= _NON_INVASIVE).fill_null(False)
    states = states.filter(~(_is_oxygen & _is_end) | was_ventilated).with_columns(
        unit=_variable.replace_strict(_UNITS, default=None, return_dtype=pl.String)
    )
    return pl.concat([weights, states, ventilated], how="diagonal")


def _as_oxygen_support(rows: pl.DataFrame) -> pl.DataFrame:
    """Ventilation is one of its levels, so the two can never disagree."""
    ventilation = _variable == "ventilated"
    level = pl.when(_value > 0).then(_INVASIVE).otherwise(_LOW_FLOW)
    return rows.with_columns(
        _variable.replace("ventilated", "oxygen_support"),
        value=pl.when(ventilation).then(level).otherwise(_value),
        is_end=ventilation & (_value == 0),
    )


def _with_stated_ends(rows: pl.DataFrame) -> pl.DataFrame:
    is_interval = pl.col("until").is_not_null() & pl.col("lapse_hours").is_null()
    # A patient breathes one way at a time, and a drug that is charted hourly has one current rate.
    course = (
        pl.when(is_interval & ~_is_oxygen)
        .then(pl.format("row {}", pl.int_range(pl.len())))
        .when(_variable.is_in(_FLAGS))
        .then("course")
        .otherwise(pl.lit(""))
    )
    rows = rows.with_columns(course=course)
    ends = _ending(rows.filter(is_interval), pl.max_horizontal("until", _time + _SHORTEST))
    return pl.concat([rows.select(_KEPT), ends])


def _with_lapses(points: pl.DataFrame) -> pl.DataFrame:
    """An unstated end is dated when the silence has lasted long enough, since only then is it known."""
    lapses = _time + pl.duration(minutes=(pl.col("lapse_hours") * 60).cast(pl.Int64))
    silent = (lapses < _time.shift(-1).over(_COURSE)).fill_null(lapses.is_not_null())
    return pl.concat([points, _ending(_in_order(points).filter(_value > _off, silent), lapses)])


def _ending(rows: pl.DataFrame, when: pl.Expr) -> pl.DataFrame:
    ends = rows.with_columns(
        time=when, available_at=pl.max_horizontal("available_at", when), value=_off, is_end=True
    )
    return ends.filter((_time <= pl.col("discharged_at") + _AFTERMATH).fill_null(True)).select(_KEPT)


def _in_order(points: pl.DataFrame) -> pl.DataFrame:
    """At one instant the highest value stands, except that a mask makes a ventilator non-invasive."""
    precedence = pl.when(_is_oxygen & (_value == _NON_INVASIVE)).then(_INVASIVE + 1).otherwise(_value)
    return points.sort(*_STATE, "time", ~_is_end, precedence, "lapse_hours", "available_at", nulls_last=True)


def _overlaid(points: pl.DataFrame) -> pl.DataFrame:
    """Gives each point the total in force at its time, known once everything in that total was."""
    instant = pl.col("instant")
    points = _in_order(points).with_columns(instant=pl.struct(*_STATE, "time").rle_id().cast(pl.Int64))
    replaced = instant.shift(-1).over(_COURSE).fill_null(instant.max().over(_STATE) + 1)
    totals = (
        points.select("value", "available_at", instant=pl.int_ranges(instant, replaced))
        .filter(_value > 0, instant.list.len() > 0)
        .explode("instant")
        .group_by("instant")
        .agg(total=_value.sum(), known=pl.col("available_at").max())
    )
    total = pl.col("total").fill_null(0)
    return points.join(totals, on="instant", how="left", maintain_order="left").with_columns(
        value=pl.when(_variable.is_in(_FLAGS)).then(total.sign()).otherwise(total),
        available_at=pl.max_horizontal("available_at", "known"),
    )
