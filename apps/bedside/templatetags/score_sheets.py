"""Filters for the scores that the worker stored as JSON."""

from datetime import UTC, datetime
from typing import Any

from django import template

register = template.Library()


@register.filter
def instant(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@register.filter
def points_text(cell: dict[str, Any]) -> str:
    if cell["points"] is None:
        return "–"
    return f"{'' if cell['complete'] else '≥'}{cell['points']}"
