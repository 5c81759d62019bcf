from datetime import datetime

from django import template
from django.utils import timezone

register = template.Library()


def tenths_of_percent(risk: float) -> int:
    """No risk is shown as impossible or as certain."""
    return min(max(round(risk * 1000), 1), 999)


@register.filter
def percent(risk: float) -> str:
    return f"{tenths_of_percent(risk) / 10:.1f}%"


@register.filter
def ago(moment: datetime) -> str:
    minutes = int((timezone.now() - moment).total_seconds() // 60)
    if minutes < 1:
        return "just now"
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // (24 * 60)} d ago"
