"""Every route in the product, and who is let in. A new route needs a row here.

A row names the `whole_site` objects that fill its address, and the callers that each method admits.
Everyone else must be refused.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

# The users and tokens of the unit that owns the objects.
PHYSICIAN, ADMINISTRATOR, DATA_STAFF = {"physician"}, {"administrator"}, {"data_staff"}
WRITE, READ, AGGREGATES = {"write_token"}, {"read_token"}, {"aggregates_token"}
# Manages the whole site, and has no unit of their own.
SITE = {"site_administrator"}
# In the plural, those of another unit too. Its token has every scope.
PHYSICIANS = PHYSICIAN | {"other_physician"}
ADMINISTRATORS = ADMINISTRATOR | SITE | {"other_administrator"}
ALL_DATA_STAFF = DATA_STAFF | {"other_data_staff"}
OTHER_TOKEN = {"other_token"}
USERS = PHYSICIANS | ADMINISTRATORS | ALL_DATA_STAFF
TOKENS = WRITE | READ | AGGREGATES | OTHER_TOKEN
ANYONE = USERS | TOKENS | {"stranger", "password_only", "deactivated"}
NOBODY = frozenset()


class Route(NamedTuple):
    # Attributes of `whole_site`, which stand for their UUIDs. Any other word stands for itself.
    arguments: str = ""
    get: set = NOBODY
    # None for a page that only reads, which may refuse a POST or take it for a GET.
    post: set | None = None
    # What to post, given the site, where an empty request would not get as far as the check of access.
    body: Callable = lambda site: {}
    # Who may be shown the name of one of the unit's patients.
    names_for: set = PHYSICIAN

    def url(self, name, site):
        words = self.arguments.split()
        return reverse(name, args=[getattr(site, w).uuid if hasattr(site, w) else w for w in words])


def form(arguments, callers):
    return Route(arguments, get=callers, post=callers)


def action(arguments, callers):
    return Route(arguments, post=callers)


def statement(time, **facts):
    """An API call about one of the unit's stays."""
    return Route(
        post=WRITE, body=lambda site: {"stay_id": site.stay.source_id, time: timezone.now(), **facts}
    )


_BUILDERS = PHYSICIANS | ALL_DATA_STAFF
_COMPARERS = PHYSICIANS | ADMINISTRATORS
_INTEGRATORS = ALL_DATA_STAFF | ADMINISTRATORS
_WRITERS = WRITE | OTHER_TOKEN

ROUTES = {
    "accounts:home": Route(get=USERS),
    "operations:live": Route(get=ANYONE),
    "operations:ready": Route(get=ANYONE),
    "operations:metrics": Route(get=NOBODY),  # Only its own token, which is a setting.
    "accounts:sign_in": form("", ANYONE),
    "accounts:sign_out": action("", ANYONE),
    "accounts:change_password": form("", USERS),
    "accounts:second_factor": form("", USERS),
    "accounts:session": form("", USERS),
    "accounts:next_step": form("", {"password_only"}),
    # Shut while no provider is set.
    "accounts:sso": Route(),
    "accounts:sso_return": Route(),
    "administration:users": form("", ADMINISTRATORS),
    "administration:new_user": form("", ADMINISTRATORS),
    "administration:borrow": form("", ADMINISTRATORS),
    "administration:user": form("colleague", ADMINISTRATOR | SITE),
    "administration:act": Route(
        "colleague", post=ADMINISTRATOR | SITE, body=lambda site: {"action": "deactivate"}
    ),
    "administration:units": form("", ADMINISTRATORS),
    "administration:unit": form("unit", ADMINISTRATOR | SITE),
    "administration:delete_unit": action("unit", ADMINISTRATOR | SITE),
    "administration:audit_trail": form("", ADMINISTRATORS),
    "administration:audit_export": action("", ADMINISTRATORS),
    "bedside:board": Route(get=PHYSICIANS),
    "bedside:patient": Route("stay", PHYSICIAN),
    "bedside:course": Route("stay", PHYSICIAN),
    "bedside:overview": Route(get=ADMINISTRATORS),
    "discharge:round": Route(get=PHYSICIANS),
    "discharge:review": form("stay", PHYSICIAN),
    "discharge:decisions": Route(get=PHYSICIANS),
    "discharge:decision": Route("decision", PHYSICIAN),
    "discharge:checklist": form("unit", PHYSICIAN),
    "discharge:leaderboards": Route(get=USERS),
    "discharge:new_leaderboard": form("", ALL_DATA_STAFF),
    "discharge:leaderboard": Route("leaderboard", USERS),
    "feed:admit": form("", PHYSICIANS),
    "feed:discharge": form("stay", PHYSICIAN),
    "feed:enter": form("stay", PHYSICIAN),
    "feed:history": form("stay", PHYSICIAN),
    "feed:tokens": form("", _INTEGRATORS),
    "feed:revoke": action("token", DATA_STAFF | ADMINISTRATOR | SITE),
    "feed:docs": Route(get=_INTEGRATORS),
    "feed:schema": Route(get=_INTEGRATORS | TOKENS),
    "feed:api-admissions": action("", _WRITERS),
    "feed:api-transfers": statement("transferred_at", bed="9"),
    "feed:api-discharges": statement("discharged_at", discharged_to="ward"),
    "feed:api-outcomes": statement("followed_until"),
    "feed:api-measurements": action("", _WRITERS),
    "feed:api-diagnoses": action("", _WRITERS),
    "feed:api-fhir": action("", _WRITERS),
    "feed:api-variables": Route(get=TOKENS),
    "feed:api-predictions": Route(get=READ | OTHER_TOKEN),
    "feed:api-stay": Route("stay", READ),
    "feed:api-units": Route(get=AGGREGATES | OTHER_TOKEN),
    "feed:api-unknown": Route("nowhere"),
    "intake:datasets": Route(get=ALL_DATA_STAFF),
    "intake:dataset": Route("dataset", ALL_DATA_STAFF),
    "intake:delivery": Route("delivery", ALL_DATA_STAFF),
    "intake:set_aside": Route("delivery", ALL_DATA_STAFF),
    "intake:withdraw": action("delivery", ALL_DATA_STAFF),
    "intake:saved_mapping": Route("mapping", ALL_DATA_STAFF),
    "intake:delete_mapping": action("mapping", ALL_DATA_STAFF),
    "intake:new_upload": form("", ALL_DATA_STAFF),
    "intake:template": Route("zip", ALL_DATA_STAFF),
    "intake:upload": Route("upload", DATA_STAFF),
    "intake:upload_piece": action("upload 0", DATA_STAFF),
    "intake:upload_change": action("upload", DATA_STAFF),
    "intake:upload_mapping": form("upload", DATA_STAFF),
    "intake:upload_confirm": action("upload", DATA_STAFF),
    "intake:upload_discard": action("upload", DATA_STAFF),
    "monitoring:overview": Route(get=USERS),
    "monitoring:model": Route("model", USERS),
    "monitoring:close": action("finding", ALL_DATA_STAFF),
    "privacy:find": form("", ALL_DATA_STAFF),
    "privacy:export": Route("stay", post=DATA_STAFF, names_for=DATA_STAFF),
    "privacy:erase": Route("stay", get=DATA_STAFF, post=DATA_STAFF, names_for=DATA_STAFF),
    "quality:dashboard": Route(get=_COMPARERS),
    "quality:dataset": Route("ward", _COMPARERS),
    "quality:progress": Route("ward", _COMPARERS),
    "quality:retry": action("ward", _COMPARERS),
    "quality:export": Route("ward csv", _COMPARERS),
    "quality:unit": Route("ward unit", PHYSICIAN | ADMINISTRATOR),
    "quality:report": Route("ward unit", PHYSICIAN | ADMINISTRATOR),
    "quality:review": Route("ward unit", PHYSICIAN),
    "registry:models": Route(get=USERS),
    "registry:train": form("", ALL_DATA_STAFF),
    "registry:study": action("", ALL_DATA_STAFF),
    "registry:cohort": form("cohort", ALL_DATA_STAFF),
    "registry:run": Route("run", ALL_DATA_STAFF),
    "registry:cancel": action("run", ALL_DATA_STAFF),
    "registry:comparison": Route("comparison", USERS),
    "registry:propose": action("comparison", ALL_DATA_STAFF),
    "registry:approve": action("proposal", PHYSICIAN),
    "registry:decline": action("proposal", PHYSICIAN),
    "registry:import": form("", ALL_DATA_STAFF),
    "registry:model": Route("model", USERS),
    "registry:card": Route("model", USERS),
    "registry:report": Route("model", USERS),
    "registry:compare": action("model", ALL_DATA_STAFF),
    "registry:export": action("model", ALL_DATA_STAFF),
    "registry:shadow": action("model", _BUILDERS),
    "registry:roll_back": action("unit_model", PHYSICIAN),
    "registry:retire": action("unit_model", PHYSICIAN),
    "tables:list": Route(get=USERS),
    "tables:new": form("", _BUILDERS),
    "tables:build": Route("build", USERS),
    "tables:pick": action("build 3", _BUILDERS),
    "tables:table": Route("draft", USERS),
    "tables:card": Route("draft", USERS),
    "tables:calculator": Route("draft", USERS),
    "tables:json": Route("draft", USERS),
    "tables:bands": Route("draft", USERS),
    "tables:risks": Route("draft", USERS),
    "tables:edit": form("draft", _BUILDERS),
    "tables:finalise": action("draft", _BUILDERS),
    "warning:inbox": Route(get=PHYSICIANS),
    "warning:answer": action("alert", PHYSICIAN),
    "warning:budget": form("unit", PHYSICIAN),
    "warning:measure": Route("unit", post=PHYSICIAN, body=lambda site: {"dataset": site.ward.uuid}),
}


def route_names(patterns=None, namespace=""):
    """What Django serves, whether or not it has a row. A route with no name is known by its pattern."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from route_names(
                entry.url_patterns, f"{entry.namespace}:" if entry.namespace else namespace
            )
        else:
            yield namespace + (entry.name or str(entry.pattern))


def readable(site, caller):
    """The name and address of everything that this caller may GET: pages, fragments and downloads."""
    return [(name, route.url(name, site)) for name, route in ROUTES.items() if caller in route.get]
