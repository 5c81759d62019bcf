"""Every route, by every method and as every kind of caller, against the table in `tests.support.routes`."""

import re

from django.db import connection, transaction
from django.test import Client
from django.test.client import MULTIPART_CONTENT
from django.test.utils import CaptureQueriesContext

from apps.accounts.services import user_set_active
from icuweb.middleware import CONTENT_SECURITY_POLICY
from tests.support.accounts import PASSWORD
from tests.support.routes import ANYONE, ROUTES, route_names
from tests.support.second_factor import enrol
from tests.support.whole_site import SURNAME

REFUSALS = (401, 403, 404, 405)
# All that a refused request may write to.
BOOKKEEPING = {"accounts_auditevent", "django_session", "feed_usage"}


def test_every_route_has_a_row():
    assert sorted(route_names()) == sorted(ROUTES), "Say who may use it in tests/support/routes.py."


def callers(site, client_for, make_user):
    """The headers by which each caller is known."""
    leaver, halfway = (make_user("data_staff", site.unit, username=name) for name in ("leaver", "halfway"))
    signed_in = {name: client_for(user) for name, user in site.users.items()}
    signed_in |= {"stranger": Client(), "password_only": Client(), "deactivated": client_for(leaver)}
    user_set_active(actor="test", user=leaver, active=False)
    enrol(halfway)
    signed_in["password_only"].post("/sign-in/", {"username": "halfway", "password": PASSWORD})
    found = {name: {"Cookie": f"sessionid={one.session.session_key}"} for name, one in signed_in.items()}
    return found | {name: {"Authorization": f"Bearer {secret}"} for name, secret in site.secrets.items()}


def visit(client, headers, method, url, data):
    """The response, its text and the tables that it wrote to. Whatever it changed is undone."""
    client.cookies.clear()
    encoding = "application/json" if url.startswith("/api/") else MULTIPART_CONTENT
    body = {"data": data, "content_type": encoding} if method == "post" else {}
    connection.queries_log.clear()
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        response = getattr(client, method)(url, headers=headers, **body)
        text = response.getvalue().decode(errors="replace")
        kept = "\n".join(query["sql"] for query in queries).rpartition("ROLLBACK TO SAVEPOINT")[2]
        transaction.set_rollback(True)
    return response, text, set(re.findall(r'^\s*(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)', kept, re.M))


def faults(site, route, method, caller, response, text, written):
    is_refused = response.status_code in REFUSALS or "/sign-in/?next=" in response.get("Location", "")
    admitted = route.post if method == "post" and route.post is not None else route.get
    may_refuse = method == "post" and route.post is None
    if not is_refused and caller not in admitted:
        yield "was let in"
    if is_refused and caller in admitted and not may_refuse:
        yield "was refused"
    if response.status_code >= (400 if method == "get" else 500) and not is_refused:
        yield "failed"
    if (is_refused or method == "get") and written - BOOKKEEPING:
        yield f"wrote to {written - BOOKKEEPING}"
    if SURNAME in text and caller not in route.names_for:
        yield "saw a patient's name"
    if SURNAME in text and "accounts_auditevent" not in written:
        yield "saw a patient's name, unaudited"
    if str(site.stay.uuid) in text and caller.startswith("other_"):
        yield "saw a stay of another unit"
    if (response["Cache-Control"], response["Content-Security-Policy"]) != (
        "no-store",
        CONTENT_SECURITY_POLICY,
    ):
        yield "lacks the protective headers"


def test_each_route_admits_its_callers_and_no_others(whole_site, client_for, make_user, settings):
    settings.IDLE_MINUTES = 720
    everyone, client = callers(whole_site, client_for, make_user), Client(raise_request_exception=False)
    assert set(everyone) == ANYONE
    found, named = [], set()
    for name, route in ROUTES.items():
        url = route.url(name, whole_site)
        for method in ("get", "post"):
            # A page may answer htmx differently, and anyone can send its header.
            as_htmx = [("physician", everyone["physician"] | {"HX-Request": "true"})]
            for caller, headers in [*everyone.items(), *as_htmx]:
                response, text, written = visit(client, headers, method, url, route.body(whole_site))
                found += [
                    f"{method.upper()} {name}: {caller} {fault} ({response.status_code})"
                    for fault in faults(whole_site, route, method, caller, response, text, written)
                ]
                named |= {name} if SURNAME in text else set()
    assert not found, "\n".join(found)
    # The name does show where it should, so its absence elsewhere means something.
    assert {"bedside:board", "bedside:patient", "discharge:round", "warning:inbox"} <= named
