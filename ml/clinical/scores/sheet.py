"""One patient's score as plain JSON: the whole table, and the reading behind each point."""

from dataclasses import replace
from typing import Any

from ml.clinical.scores.items import Criterion, Note
from ml.clinical.scores.period import Mask, Period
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
    notes = [[(note, note.applies(result.period)) for note in item.notes] for item in score.items]
    return [
        {
            **heading(score),
            **total,
            "moment": moment,
            "risks": [{"label": label, "percent": 100 * float(risk[row])} for label, risk in risks],
            "items": [_item(*pair, row, moment) for pair in zip(result.items, notes, strict=True)],
        }
        for row, (moment, total) in enumerate(zip(moments, totals(score, result), strict=True))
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


def _item(result: ItemResult, notes: list[tuple[Note, Mask]], row: int, moment: int) -> Json:
    return {
        "label": result.item.label,
        "points": int(result.points[row]),
        "missing": not result.found[row],
        "complete": bool(result.complete[row]),
        "notes": [note.text for note, applies in notes if applies[row]],
        "lines": [_line(finding, row, moment) for finding in result.findings],
    }


def _line(finding: Finding, row: int, moment: int) -> Json:
    criterion = finding.criterion
    line: Json = {
        "label": criterion.variable.label,
        "unit": criterion.variable.unit,
        "when": criterion.when,
        "optional": not finding.expected[row],
        "bands": [list(band) for band in zip(criterion.labels, criterion.bands.points, strict=True)],
        "band": None,
        "reading": "",
        "time": None,
    }
    if finding.found[row]:
        value, seconds, line["band"] = finding.worst(row)
        line["reading"] = _written(criterion, value, line["band"])
        line["time"] = None if criterion.variable.group == "patient" else moment + seconds
    return line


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
