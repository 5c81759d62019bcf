from typing import Any

from django import template

from apps.accounts.models import Role
from apps.monitoring.models import Finding

register = template.Library()


@register.inclusion_tag("monitoring/banner.html", takes_context=True)
def feed_banner(context: template.Context) -> dict[str, Any]:
    """Data staff can mend a feed, so they hear of its trouble on whatever page they open."""
    if getattr(context.get("user"), "role", None) != Role.DATA_STAFF:
        return {}
    return {"findings": Finding.objects.open().filter(kind__in=(Finding.Kind.QUIET, Finding.Kind.SCALE))}
