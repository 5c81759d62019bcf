"""Each role's main pages. The first is where the role lands after signing in."""

from contextlib import suppress
from typing import NamedTuple

from django.urls import NoReverseMatch, reverse

from apps.accounts.models import Role, User

UNITS = ("Units", "quality:dashboard")
MODELS = ("Models", "registry:models")
MONITORING = ("Monitoring", "monitoring:overview")
SCORE_TABLES = ("Score tables", "tables:list")

PAGES = {
    Role.PHYSICIAN: [
        ("Round", "discharge:round"),
        ("Ward", "bedside:board"),
        ("Alerts", "warning:inbox"),
        ("Admit", "feed:admit"),
        UNITS,
        MODELS,
        SCORE_TABLES,
    ],
    Role.DATA_STAFF: [
        ("Datasets", "intake:datasets"),
        ("Upload", "intake:new_upload"),
        ("Feed", "feed:tokens"),
        MODELS,
        MONITORING,
        SCORE_TABLES,
        ("Privacy", "privacy:find"),
    ],
    Role.ADMINISTRATOR: [
        UNITS,
        ("Census", "bedside:overview"),
        MODELS,
        MONITORING,
        SCORE_TABLES,
        ("Access", "administration:users"),
        ("Audit trail", "administration:audit_trail"),
    ],
}


class Link(NamedTuple):
    label: str
    url: str


def links_for(user: User) -> list[Link]:
    links = []
    for label, route in PAGES[Role(user.role)]:
        with suppress(NoReverseMatch):
            links.append(Link(label, reverse(route)))
    return links
