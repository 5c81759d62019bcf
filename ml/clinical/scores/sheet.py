"""One patient's score as plain JSON: the whole table, and the reading behind each point."""

from dataclasses import replace
from typing import Any

from ml.clinical.scores.items import Criterion
from ml.clinical.scores.period import Period
from ml.clinical.scores.result import Finding, ItemResult, Result
from ml.clinical.scores.score import Score

Json = dict[str, Any]

_MOST_DECIMALS = 9


def totals(score: Score, result: Result) -> list[Json]:
    """For each row, the total (null if nothing was measured), whether it is complete, and its grade."""
    rows = zip(result.total.tolist(), result.found.tolist(), result.complete.tolist(), strict=True)
    return [
        {"total": total if found else None, "complete": complete, **_grade(score, result, row)}
        for row, (total, found, complete) in enumerate(rows)
    ]


def sheets(score: Score, period: Period) -> list[Json]:
    """For each row, its `totals` and what explains them. Times are seconds since 1970."""
    result, view = score.evaluate(period), period.view
    moments = [int(moment.timestamp()) for moment in view.moments["moment"].to_list()]
    emergency = view.fact("unscheduled_surgical") == 1
    risks = [(equation.label, equation.probability(result.total, emergency)) for equation in score.equations]
    items = zip(*(_items(item, result.period, moments) for item in result.items), strict=True)
    about = heading(score)
    return [
        {
            **about,
            **total,
            "moment": moment,
            "risks": [{"label": label, "percent": 100 * float(risk[row])} for label, risk in risks],
            "items": list(own),
        }
        for row, (moment, total, own) in enumerate(zip(moments, totals(score, result), items, strict=True))
    ]


def heading(score: Score) -> Json:
    return {name: getattr(score, name) for name in ("key", "label", "maximum", "source", "remark")}


def _grade(score: Score, result: Result, row: int) -> Json:
    for grade in score.grades:
        reached = result.total[row] >= grade.total and any(i.points[row] >= grade.item for i in result.items)
        # Missing items can only hide points, so they rule out reassurance but not alarm.
        if reached and (grade.tone or result.complete[row]):
            return {"grade": grade.label, "tone": grade.tone}
    return {"grade": "", "tone": ""}


def _items(result: ItemResult, period: Period, moments: list[int]) -> list[Json]:
    notes = [(note.text, note.applies(period)) for note in result.item.notes]
    lines = zip(*(_lines(finding, moments) for finding in result.findings), strict=True)
    rows = zip(result.points.tolist(), result.found.tolist(), result.complete.tolist(), lines, strict=True)
    return [
        {
            "label": result.item.label,
            "points": points,
            "missing": not found,
            "complete": complete,
            "notes": [text for text, applies in notes if applies[row]],
            "lines": list(own),
        }
        for row, (points, found, complete, own) in enumerate(rows)
    ]


def _lines(finding: Finding, moments: list[int]) -> list[Json]:
    criterion = finding.criterion
    blank = {
        "label": criterion.variable.label,
        "unit": criterion.variable.unit,
        "when": criterion.when,
        "bands": [list(band) for band in zip(criterion.labels, criterion.bands.points, strict=True)],
        "band": None,
        "reading": "",
        "time": None,
    }
    lines: list[Json] = [blank | {"optional": not expected} for expected in finding.expected.tolist()]
    is_timed = criterion.variable.group != "patient"
    for row, (value, seconds, band) in finding.worst.items():
        time = moments[row] + seconds if is_timed else None
        lines[row].update(band=band, reading=_written(criterion, value, band), time=time)
    return lines


def _written(criterion: Criterion, value: float, band: int) -> str:
    """With as many decimals as keep it in its band: 1.196 must not read as 1.2 beside `<1.2`."""
    if criterion.is_choice:
        return criterion.labels[band]
    variable = criterion.variable
    while variable.decimals < _MOST_DECIMALS:
        shown = round(value, variable.decimals)
        if shown == value or criterion.bands.band(shown) == band:
            break
        variable = replace(variable, decimals=variable.decimals + 1)
    return variable.format(value)
