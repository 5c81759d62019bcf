"""`{% jinja "name.jinja" key=value %}`, for the inner loops of the busiest pages.

Django's own templates take several times as long over a board's rows or a patient's score sheets.
"""

from datetime import datetime
from typing import Any

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.safestring import SafeString
from jinja2 import Environment, FileSystemLoader

from apps.bedside.templatetags.bedside import ago, percent
from apps.bedside.templatetags.score_sheets import instant
from apps.warning.pages.curve import sparkline

register = template.Library()


def _date(moment: datetime, form: str) -> str:
    return str(dateformat.format(timezone.localtime(moment), form))


_environment = Environment(
    loader=FileSystemLoader(settings.BASE_DIR / "templates"), autoescape=True, auto_reload=settings.DEBUG
)
_environment.filters.update(ago=ago, date=_date, instant=instant, percent=percent, risk_sparkline=sparkline)
_environment.globals.update(reverse=reverse, django_template=render_to_string)


@register.simple_tag
def jinja(name: str, **context: Any) -> SafeString:
    return SafeString(_environment.get_template(name).render(context))
