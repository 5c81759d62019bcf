from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.accounts.services import unit_ensure
from apps.monitoring.models import Checkup
from apps.patients.models import Dataset
from apps.registry.models import Comparison, Proposal
from apps.registry.services import model_activate, model_shadow
from apps.warning.models import Watch
from tests.support.registry import compared, in_use, local, stored


def test_pages_ask_no_more_as_models_units_and_proposals_grow(
    admit, data_staff, data_staff_client, physician_client
):
    dataset, _, version = local(60), in_use(), stored()
    comparison = compared(version, dataset)
    urls = [reverse("registry:models"), reverse("monitoring:overview"), comparison.get_absolute_url()]
    urls += [
        reverse(name, args=[version.uuid]) for name in ("registry:model", "registry:card", "monitoring:model")
    ]

    def grow(name):
        unit = unit_ensure(actor="test", hospital=name, name=name)
        data_staff.units.add(unit)
        blank = {"risks": [], "in_episode": [], "first_risks": [], "changes": {}, "is_septic": False}
        Watch.objects.create(
            stay=admit(name, charted=1, to=unit), model=version, threshold=1, hours=1, **blank
        )
        model_activate(version=stored(name), actor="test", unit=unit)
        model_shadow(version=(shadow := stored(name)), actor="test")
        Checkup.objects.create(version=shadow, ward="live", day="2024-01-01", result={"drift": None})
        other = Comparison.objects.create(
            version=version, current=shadow, dataset=Dataset.objects.create(name=name)
        )
        proposal = {"way": "candidate", "version": version, "unit": unit}
        Proposal.objects.create(comparison=comparison, **proposal)
        decided = {"decision": "approved", "decided_by": "test", "decided_at": version.created_at}
        Proposal.objects.create(comparison=other, **proposal, **decided)

    def count(client, url):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    def counts():
        return [count(client, url) for client in (data_staff_client, physician_client) for url in urls]

    grow("one")
    counts()
    few = counts()
    grow("two")
    grow("three")
    assert counts() == few
