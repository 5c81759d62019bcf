"""Tags that every template can use without loading them."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django import template
from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.paginator import Page
from django.core.serializers.json import DjangoJSONEncoder
from django.templatetags.static import static
from django.utils.html import json_script

from apps.accounts.navigation import links_for

register = template.Library()


@register.inclusion_tag("components/chart.html")
def chart(figure: Mapping[str, Any], *, label: str) -> dict[str, Any]:
    """Draw {"data": [...], "layout": {...}}. The label is what a screen reader says instead."""
    # NaN is not JSON. As null, Plotly draws it as the gap that it is.
    plain = json.loads(json.dumps(figure, cls=DjangoJSONEncoder), parse_constant=lambda _: None)
    return {
        "figure": json_script(plain),
        "label": label,
        "library": static(settings.PLOTLY_SCRIPT),
        "map_styles_id": _map_styles_id(),
    }


@cache
def _map_styles_id() -> str:
    """Plotly adds inline styles for maps, which the CSP refuses, unless an element has this id."""
    script = Path(str(finders.find(settings.PLOTLY_SCRIPT))).read_bytes()
    found = re.search(rb'getElementById\("([0-9a-f]{64})"\)', script)
    return found[1].decode() if found else ""


@register.inclusion_tag("components/pager.html", takes_context=True)
def pager(context: template.Context, page: Page[Any], what: str, parameter: str = "page") -> dict[str, Any]:
    """Links to the pages on either side, keeping the rest of the query."""

    def query(number: int) -> str:
        return urlencode({**context["request"].GET.dict(), parameter: number})

    return {
        "page": page,
        "what": what,
        "parameter": parameter,
        "previous": page.has_previous() and query(page.number - 1),
        "next": page.has_next() and query(page.number + 1),
    }


@register.inclusion_tag("components/ward_banner.html")
def ward_banner() -> dict[str, str]:
    """A tag, because error pages are rendered without context processors."""
    return {"ward": settings.WARD}


@register.inclusion_tag("components/navigation.html", takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    links = links_for(request.user)
    within = [link.url for link in links if request.path.startswith(link.url)]
    return {"links": links, "current": max(within, key=len, default=None)}
