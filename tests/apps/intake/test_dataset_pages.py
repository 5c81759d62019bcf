import csv
import io

import pytest
from django.urls import reverse

from apps.accounts.models import AuditEvent
from apps.intake.services import files_import
from apps.patients.models import Dataset, Delivery
from tests.support.tables import STAYS, as_files, long_table


def imported(*contents):
    return files_import(dataset_name="icu", files=as_files(*contents), mapping=None, actor="test").delivery


@pytest.fixture
def delivery(db):
    return imported(STAYS, long_table("hr,80,", "hr,=2+2,", "hr,<b>,").replace("\n1,", "\n101,"))


def test_the_pages_count_what_the_dataset_has(data_staff_client, delivery):
    counts = data_staff_client.get(reverse("intake:dataset", args=[delivery.dataset.uuid])).context["counts"]
    assert [counts[name] for name in ("patients", "stays", "units", "deaths", "unknown")] == [2, 2, 2, 1, 0]
    assert data_staff_client.get(reverse("intake:datasets")).context["datasets"] == [
        (delivery.dataset, counts)
    ]
    report = data_staff_client.get(reverse("intake:delivery", args=[delivery.uuid])).text
    assert "Heart rate" in report
    assert "&lt;b&gt;" in report


def test_rows_set_aside_download_safely_and_are_audited(data_staff_client, delivery):
    response = data_staff_client.get(reverse("intake:set_aside", args=[delivery.uuid]))
    rows = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert [(row["file"], row["line"], row["value"]) for row in rows] == [
        ("file2", "3", "'=2+2"),
        ("file2", "4", "<b>"),
    ]
    assert AuditEvent.objects.get(action="delivery.set_aside_downloaded").subject == str(delivery.uuid)


def test_a_delivery_that_others_build_on_is_not_withdrawn(data_staff_client, delivery):
    imported("stay_id,time,hr\n102,2024-03-03 09:00,70\n")
    response = data_staff_client.post(reverse("intake:withdraw", args=[delivery.uuid]), follow=True)
    assert "withdraw it first" in response.text
    assert delivery.dataset.stays.count() == 2


def test_a_fed_dataset_opens_on_its_feed_and_pages_back_through_all_of_it(data_staff_client, delivery):
    fed = Dataset.objects.ward()
    made = Delivery.objects.bulk_create(
        Delivery(dataset=fed, key=str(n), from_files=False, report=delivery.report) for n in range(51)
    )
    address = reverse("intake:dataset", args=[fed.uuid])
    first = data_staff_client.get(address, {"before": "9" * 30}).context["page"]
    second = data_staff_client.get(address, {"before": first.older_than}).context["page"]
    assert [*first, *second] == made[::-1]
    assert second.older_than is None
