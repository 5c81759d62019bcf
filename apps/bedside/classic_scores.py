"""The classic scores of the stays on the ward, as JSON for the board and the patient page to read."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl

from ml.arrays import Integers
from ml.clinical.scores.first_day import FIRST_DAY_ENDS
from ml.clinical.scores.period import Period
from ml.clinical.scores.registry import SCORES
from ml.clinical.scores.result import ItemResult, Result
from ml.clinical.scores.sheet import Json, heading, sheets, totals
from ml.clinical.scores.sofa import SOFA
from ml.features.asof import AsOf
from ml.records import TIME, Records

DAYS_SHOWN = 10

_DAY = timedelta(hours=24)
_UNKNOWN = {"total": None, "complete": False, "grade": "", "tone": ""}
_ADMISSION_SCORES = [score for score in SCORES.values() if score.timing == "first day"]
_CURRENT_SCORES = [score for score in SCORES.values() if score.timing != "first day"]


class Assessment(NamedTuple):
    # By score key, and "sofa_day_before": total (null if unknown), complete, grade and tone.
    totals: Json
    # What `bedside/scores/panel.html` shows.
    scores: Json


def assess(records: Records, view: AsOf) -> list[Assessment]:
    """One for each row of the view."""
    now = Period(view, now=True)
    current = zip(*(sheets(score, now) for score in _CURRENT_SCORES), strict=True)
    parts = zip(current, _first_day(records, view), _sofa_course(records, now), strict=True)
    return [
        Assessment(
            {**{sheet["key"]: _brief(sheet) for sheet in (*latest, *first_day)}, "sofa_day_before": before},
            {"now": list(latest), "first_day": first_day, "sofa_by_day": days},
        )
        for latest, first_day, (before, days) in parts
    ]


def _brief(sheet: Json) -> Json:
    return {name: sheet[name] for name in _UNKNOWN}


def _first_day(records: Records, view: AsOf) -> list[list[Json]]:
    ends_of = dict(records.stays.select("stay_id", FIRST_DAY_ENDS).iter_rows())
    rows = [(stay, ends_of[stay], moment >= ends_of[stay]) for stay, moment in view.moments.iter_rows()]
    period = Period(_as_of(records, [(stay, ends) for stay, ends, is_over in rows if is_over]))
    scored = zip(*(sheets(score, period) for score in _ADMISSION_SCORES), strict=True)
    return [
        list(next(scored))
        if is_over
        else [{**heading(score), **_UNKNOWN, "due": ends.timestamp()} for score in _ADMISSION_SCORES]
        for _, ends, is_over in rows
    ]


def _sofa_course(records: Records, now: Period) -> Iterator[tuple[Json, Json]]:
    """For each row, SOFA as it stood a day earlier, and the table of each day's worst by organ."""
    stays = now.view.admission.select("stay_id", "admitted_at", "moment").rows()
    whole_days = [(moment - admitted) // _DAY for _, admitted, moment in stays]
    shown = [range(max(1, last - DAYS_SHOWN + 1), last + 1) for last in whole_days]
    moments = [
        (stay, time)
        for (stay, admitted, moment), days in zip(stays, shown, strict=True)
        for time in (moment - _DAY, *(admitted + day * _DAY for day in days), moment)
    ]
    view = _as_of(records, moments)
    latest, worst = totals(SOFA, SOFA.evaluate(view, now=True)), SOFA.evaluate(view)
    day_before = 0
    for days in shown:
        columns = range(day_before + 1, day_before + len(days) + 2)
        table = {
            "columns": [*(f"Day {day}" for day in days), "Last 24 h" if days else "So far"],
            "organs": [
                {"label": organ.item.label, "cells": _cells(organ.points, organ, columns)}
                for organ in worst.items
            ],
            "total": _cells(worst.total, worst, columns),
        }
        yield latest[day_before] if days else _UNKNOWN, table
        day_before = columns.stop


def _cells(points: Integers, of: Result | ItemResult, rows: range) -> list[Json]:
    return [
        {"points": int(points[row]) if of.found[row] else None, "complete": bool(of.complete[row])}
        for row in rows
    ]


def _as_of(records: Records, moments: list[tuple[str, datetime]]) -> AsOf:
    return AsOf(records, pl.DataFrame(moments, {"stay_id": pl.String, "moment": TIME}, orient="row"))
