from django import template
from django.http import HttpRequest
from django.utils.html import json_script

from apps.accounts.sessions import countdown

register = template.Library()


@register.simple_tag
def session_countdown(request: HttpRequest) -> str:
    return json_script(countdown(request), "session-countdown")
