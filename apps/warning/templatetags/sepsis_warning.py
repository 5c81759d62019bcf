from typing import Any

from django import template

from apps.patients.models import Stay
from apps.warning.answers import SNOOZE_HOURS
from apps.warning.models import Alert, Watch
from apps.warning.pages.curve import risk_chart
from ml.hourly.text import performance_rows

register = template.Library()
register.filter(performance_rows)
register.filter(Watch.end_of)


@register.inclusion_tag("warning/panel.html", takes_context=True)
def sepsis_panel(context: template.Context, stay: Stay) -> dict[str, Any]:
    watch = getattr(stay, "sepsis_watch", None)
    return {
        "stay": stay,
        "watch": watch,
        "chart": watch and watch.hours and not watch.is_septic and risk_chart(watch),
        "past": stay.alerts.exclude(ended_at=None).order_by("-hour"),
        "csrf_token": context.get("csrf_token"),
    }


@register.inclusion_tag("warning/answers.html", takes_context=True)
def alert_answers(context: template.Context, alert: Alert, back: str) -> dict[str, Any]:
    choices = {"snoozes": SNOOZE_HOURS, "reasons": Alert.Reason.choices}
    return {"alert": alert, "back": back, "csrf_token": context.get("csrf_token"), **choices}
