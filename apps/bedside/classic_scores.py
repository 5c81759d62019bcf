"""The classic scores of the stays on the ward, as JSON for the board and the patient page to read."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl

from ml.clinical.scores.first_day import FIRST_DAY_ENDS
from ml.clinical.scores.period import DAY, Period
from ml.clinical.scores.registry import SCORES
from ml.clinical.scores.sheet import Json, heading, sheets, totals
from ml.clinical.scores.sofa import SOFA
from ml.features.asof import AsOf
from ml.records import Records

DAYS_SHOWN = 10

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
    parts = zip(current, _first_day(records, view), _sofa_by_day(records, now), strict=True)
    return [
        Assessment(
            {**{sheet["key"]: _brief(sheet) for sheet in (*latest, *first_day)}, "sofa_day_before": before},
            {"now": list(latest), "first_day": first_day, "sofa_by_day": days},
        )
        for (latest, first_day, days), before in zip(parts, _sofa_day_before(records, view), strict=True)
    ]


def _brief(sheet: Json) -> Json:
    return {name: sheet[name] for name in ("total", "complete", "grade", "tone")}


def _first_day(records: Records, view: AsOf) -> list[list[Json]]:
    stays = view.moments.join(records.stays, on="stay_id", how="left", maintain_order="left")
    rows = stays.select("stay_id", moment=FIRST_DAY_ENDS, over=pl.col("moment") >= FIRST_DAY_ENDS)
    period = Period(AsOf(records, rows.filter("over")))
    scored = zip(*(sheets(score, period) for score in _ADMISSION_SCORES), strict=True)
    unknown = {"total": None, "complete": False, "grade": "", "tone": ""}
    return [
        list(next(scored)) if over else [{**heading(s), **unknown, "due": ends} for s in _ADMISSION_SCORES]
        for over, ends in zip(rows["over"], rows["moment"].dt.epoch("s"), strict=True)
    ]


def _sofa_day_before(records: Records, view: AsOf) -> list[Json]:
    earlier = AsOf(records, view.moments.with_columns(pl.col("moment") - timedelta(hours=24)))
    result = SOFA.evaluate(earlier, now=True)
    return [
        total if seconds >= 0 else {**total, "total": None, "complete": False}
        for total, seconds in zip(totals(SOFA, result), result.period.seconds_in_icu, strict=True)
    ]


def _sofa_by_day(records: Records, now: Period) -> list[Json]:
    """Each organ's worst in the latest whole days since admission, then in the last 24 hours."""
    whole_days = (now.seconds_in_icu // DAY).tolist()
    days = [range(max(1, last - DAYS_SHOWN + 1), last + 1) for last in whole_days]
    rows = now.view.admission[[row for row, numbers in enumerate(days) for _ in numbers]]
    elapsed = pl.Series([timedelta(days=day) for numbers in days for day in numbers], dtype=pl.Duration("us"))
    ends = rows.select("stay_id", moment=pl.col("admitted_at") + elapsed)
    past = iter(_organ_columns(Period(AsOf(records, ends))))
    tables = []
    for numbers, latest in zip(days, _organ_columns(Period(now.view)), strict=True):
        *organs, total = map(list, zip(*(next(past) for _ in numbers), latest, strict=True))
        tables.append(
            {
                "columns": [*(f"Day {day}" for day in numbers), "Last 24 h" if numbers else "So far"],
                "organs": [{"label": i.label, "cells": c} for i, c in zip(SOFA.items, organs, strict=True)],
                "total": total,
            }
        )
    return tables


def _organ_columns(period: Period) -> list[list[Json]]:
    """For each row, a cell for each organ and one for the total."""
    result = SOFA.evaluate(period)
    lines = [(item.points, item.found, item.complete) for item in result.items]
    lines.append((result.total, result.found, result.complete))
    return [
        [
            {"points": int(points[row]) if found[row] else None, "complete": bool(complete[row])}
            for points, found, complete in lines
        ]
        for row in range(len(period))
    ]
