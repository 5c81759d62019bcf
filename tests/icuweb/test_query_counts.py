"""No page or API route asks the database more often because there is more to show."""

from datetime import timedelta

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.bedside.scoring import ward_score
from apps.discharge.follow_up import tallies_update
from apps.discharge.services import decision_record
from apps.discharge.sheets import RELATED, full_sheet_of
from apps.feed.models import Scope, Token
from apps.feed.tokens import token_create
from apps.intake.services import delivery_import
from apps.monitoring.models import Finding
from apps.patients.models import Dataset, Stay
from apps.registry.services import model_activate, model_store
from apps.warning.models import Alert
from tests.support.charts import reading, source, stay
from tests.support.discharges import FIT
from tests.support.hourly import NORMAL, SHOCKED, course
from tests.support.localising import lactate_model
from tests.support.routes import readable

ROLES = ("physician", "administrator", "data_staff")
TOKENS = ("read_token", "aggregates_token")


def test_every_route_costs_the_same_queries_as_the_site_grows(
    whole_site, client_for, make_unit, make_user, admit, send
):
    site = whole_site
    clients = {role: client_for(site.users[role]) for role in ROLES}
    clients |= {name: Client(headers={"Authorization": f"Bearer {site.secrets[name]}"}) for name in TOKENS}

    def grow(name):
        """One more of everything that pages list."""
        unit = make_unit(name, hospital=name)
        for holder in (*(site.users[role] for role in ROLES), *Token.objects.exclude(name="other")):
            holder.units.add(unit)
        make_user("physician", site.unit, unit, username=name)
        token_create(actor="test", name=name, scopes=[Scope.WRITE], units=[site.unit, unit], days=1)
        dataset = Dataset.objects.create(name=name)
        place = {"hospital": unit.hospital.name, "unit": unit.name}
        for each in (dataset, site.dataset):
            delivery_import(dataset=each, source=source([stay(name, **place)], []), actor="test")
        version = model_store(name=name, file=lactate_model().to_bytes(), dataset=dataset, actor="test")
        model_activate(version=version, actor="test", unit=unit)
        Finding.objects.create(ward=site.ward.kind, kind=Finding.Kind.SCALE, subject=name, text=name)

        fit = admit(f"{name} fit", values=FIT, to=unit)
        admit(f"{name} silent", charted=5, to=unit)
        admitted = timezone.now() - timedelta(hours=26, minutes=1)
        for kind in ("open", "answered", "ended"):
            readings = course((NORMAL, 18), (SHOCKED, 8), stay_id=name + kind, admitted=admitted)
            send([stay(name + kind, admitted_at=admitted, **place)], readings)
        send([], [reading("lactate", len(name), 3, site.stay.source_id, site.stay.admitted_at)])
        ward_score()
        alerts = Alert.objects.live()
        assert alerts.filter(stay__source_id=f"{name}answered").update(answer="acknowledged")
        assert alerts.filter(stay__source_id=f"{name}ended").update(ended_at=timezone.now(), ending="cleared")
        for decided in Stay.objects.select_related(*RELATED).filter(pk__in=[fit.pk, site.stay.pk]):
            shown = full_sheet_of(decided, timezone.now())
            decision_record(stay=decided, choice="keep", note="", shown=shown, actor="test")
        tallies_update(now=timezone.now())

    def count(client, url):
        client.get(url)  # A first visit also fills caches and the session.
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
            response.getvalue()
        assert response.status_code < 400, url
        return len(queries)

    counts = []
    for name in ("first", "second"):
        grow(name)
        counts.append(
            {
                (caller, route): count(client, url)
                for caller, client in clients.items()
                for route, url in readable(site, caller)
            }
        )
    before, after = counts
    assert {key: (before[key], after[key]) for key in before if before[key] != after[key]} == {}
