"""How a sheet is written and drawn."""

import math
import re
from itertools import groupby
from typing import Any

from django import template
from django.utils.html import format_html

from apps.bedside.pages.waterfall import Waterfall, waterfall
from apps.bedside.templatetags.bedside import percent
from apps.discharge import sheets
from ml.discharge.bedside import COURSE_HOURS

register = template.Library()
register.filter(sheets.blockers)

_STEP, _HEIGHT = 12, 24
# Scaled to its own range alone, any wobble would look like a crisis.
_LEAST_TOP = 0.15


@register.filter
def standing(key: str) -> str:
    label, tone = sheets.STANDINGS[key]
    return format_html('<span class="badge {}">{}</span>', tone, label)


@register.filter
def old(minutes: int) -> str:
    if minutes < 120:
        return f"{minutes} min old"
    return f"{minutes // 60} h old" if minutes < 48 * 60 else f"{minutes // (24 * 60)} d old"


@register.filter
def interval(answer: dict[str, Any]) -> str:
    """Rounded outwards, to whole percentages above 1%: its ends are not known more finely than that."""
    if answer["low"] is None:
        return ""
    low = math.floor(100 * answer["low"]) or math.floor(1000 * answer["low"]) / 10
    return f"{low:g}–{min(math.ceil(100 * answer['high']), 99)}%"


@register.filter
def drivers(answer: dict[str, Any]) -> Waterfall:
    return waterfall(answer["explanation"], answer["risk"])


@register.filter
def concerns(answer: dict[str, Any]) -> list[str]:
    """The findings that raise the risk most."""
    raising = [d for d in answer["explanation"]["drivers"] if d["measured"] and d["points"] >= 0.1]
    return [driver["text"] for driver in raising[:4]]


@register.filter
def timeline(answer: dict[str, Any]) -> list[tuple[int, float | None]]:
    return list(zip(COURSE_HOURS, answer["course"], strict=True))


@register.inclusion_tag("discharge/course.html")
def risk_course(answer: dict[str, Any]) -> dict[str, Any]:
    """A line with gaps wherever the patient had no risk, such as while ventilated."""
    known = [(hours, risk) for hours, risk in timeline(answer) if risk is not None]
    top = max([_LEAST_TOP, *(risk for _, risk in known)])
    points = [
        risk and f"{place * _STEP},{(1 - risk / top) * _HEIGHT:.1f}"
        for place, risk in enumerate(answer["course"])
    ]
    runs = [list(run) for has_risk, run in groupby(points, bool) if has_risk]
    return {
        # A point repeated draws a dot where a run has no other.
        "lines": [" ".join([run[0], *run]) for run in runs],
        "from": f"from {percent(known[0][1])}" if len(known) > 1 else "",
    }


@register.filter
def headline(reason: str) -> str:
    """A reason without its details."""
    return re.split(r"[:.]", reason)[0]
