"""How a report's numbers and names are written on its pages."""

from typing import Any

from django import template
from django.utils.html import format_html

from ml.clinical.catalogue import variable
from ml.evaluation import wording
from ml.learners.registry import ALL_METHODS
from ml.outcomes.registry import find_outcome

register = template.Library()
register.filter(wording.p_value)
register.filter("outcome", find_outcome)


@register.filter
def number(value: float | str | None, decimals: int = 3) -> str:
    # A template's failed look-up arrives as "".
    return wording.number(None if isinstance(value, str) else value, decimals)


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return wording.UNAVAILABLE if share is None else f"{share:.{decimals}%}"


@register.filter
def estimate(found: dict[str, Any] | None, sign: str = "") -> str:
    """The value, with its interval beneath."""
    value = wording.number(found["value"] if found else None, sign=sign)
    return format_html("{} <small>{}</small>", value, wording.interval(found, sign))


@register.filter
def method_label(name: str) -> str:
    return ALL_METHODS[name].label if name in ALL_METHODS else name


@register.filter
def variable_labels(names: list[str]) -> str:
    return ", ".join(sorted((variable(name).label for name in names), key=str.casefold))
