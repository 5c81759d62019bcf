"""A patient made of markers goes through the whole product, is erased, and is then searched for."""

import numpy as np
from django.apps import apps
from django.urls import reverse

from apps.accounts.models import AuditEvent
from apps.bedside.scoring import ward_score
from apps.feed.models import Receipt
from apps.intake.services import delivery_withdraw
from apps.patients.models import Dataset, MeasurementSeries, SetAsideRow, Stay
from apps.patients.reading import records_of
from apps.patients.sql import statistics_update
from apps.privacy.record import STAY_TABLES
from apps.quality.models import Analysis
from apps.quality.services import analysis_carry_out, analysis_ensure
from apps.registry.models import ModelContents
from apps.tables.building import final_test_carry_out
from apps.tables.models import Build
from apps.tables.services import draft_finalise, draft_pick
from ml.models.model import RiskModel
from tests.apps.feed.support import reading
from tests.apps.privacy import planting
from tests.apps.privacy.tables import (
    NAMING,
    OF_A_STAY,
    files_holding,
    places_holding,
    rows,
)
from tests.support.charts import contents


def tables_with_rows_of(stays):
    keys = [stay.pk for stay in stays]
    return {table for table in OF_A_STAY if rows(f"SELECT 1 FROM {table} WHERE stay_id = ANY(%s)", keys)}


def others(dataset):
    return contents(records_of(dataset.stays.exclude(admission__patient__source_id=planting.PATIENT)))


def test_every_table_of_a_stay_is_known_and_exported():
    pointing = {m for m in apps.get_models() if any(f.related_model is Stay for f in m._meta.concrete_fields)}
    assert {model._meta.db_table for model in pointing} == OF_A_STAY
    assert pointing == {MeasurementSeries, *STAY_TABLES.values()}


def test_nothing_is_left_and_everyone_else_is_untouched(
    transactional_db, settings, caplog, unit, physician_client, data_staff, data_staff_client
):
    caplog.set_level("INFO")
    ward, past = planting.on_the_ward(unit, physician_client), planting.in_the_past(unit)
    learned = planting.learned_from(past.dataset)
    planting.half_uploaded(data_staff)
    planting.discharge(ward.stay, physician_client)
    stays = list(Stay.objects.filter(admission__patient__source_id=planting.PATIENT))
    markers = [*planting.MARKERS, past.fingerprint]
    statistics_update(*apps.get_models())

    # The search does find the patient wherever it should, and never in the audit trail, a task or a metric.
    assert tables_with_rows_of(stays) == OF_A_STAY
    assert {place.partition(".")[0] for place in places_holding(markers)} - OF_A_STAY == {*NAMING, "pg_stats"}
    assert rows("SELECT 1 FROM pgmq.q_scoring")
    assert files_holding(settings.HOME, markers)
    settings.METRICS_TOKEN = "scraper"
    for path in (f"/api/v1/stays/{planting.STAY}/predictions", f"/ward/{planting.PATIENT}/"):
        assert ward.api.client.get(path).status_code == 404
    metrics = ward.api.client.get("/metrics", headers={"Authorization": "Bearer scraper"}).text
    assert "icuweb_" in metrics
    assert not any(text in metrics for text in planting.TEXTS)
    before = [others(dataset) for dataset in Dataset.objects.all()]
    bench, receipts = learned.build.workbench, Receipt.objects.count()
    model = RiskModel.from_bytes(learned.version.contents.file)

    page = data_staff_client.get(reverse("privacy:erase", args=[ward.stay.uuid]))
    [other] = page.context["others"]
    assert "1 unfinished upload will be discarded" in page.text
    data_staff_client.post(page.request["PATH_INFO"], {"identifier": planting.PATIENT, "also": other.key})

    assert places_holding(markers) == set()
    assert files_holding(settings.HOME, markers) == []
    assert not any(text in caplog.text for text in planting.TEXTS)
    assert tables_with_rows_of(stays) == set()
    assert not Analysis.objects.exists()
    # Only the neighbour's admission had nothing to do with the patient.
    assert (receipts, Receipt.objects.count()) == (6, 1)
    erased = AuditEvent.objects.filter(action="patient.erased", actor="data_staff")
    assert set(erased.values_list("subject", flat=True)) == {str(stay.uuid) for stay in stays}

    assert [others(dataset) for dataset in Dataset.objects.all()] == before
    assert ward.neighbour.decisions.get().note == "Swap beds with [erased] tonight"
    kept = SetAsideRow.objects.order_by("pk").values_list("stay_id", "value")
    assert list(kept) == [("S1", "unreadable"), ("S1", "[erased]"), ("8", "none taken")]
    for delivery, reasons in ((past.alone, []), (past.shared, [1])):
        delivery.refresh_from_db()
        assert [item["rows"] for item in delivery.report["reasons"]] == reasons
        assert delivery.report["variables"] == []
        assert data_staff_client.get(reverse("intake:delivery", args=[delivery.uuid])).status_code == 200

    stored = ModelContents.objects.get(version=learned.version)
    assert RiskModel.from_bytes(stored.file).trained_on == model.trained_on - {past.fingerprint}
    assert {len(column) for column in stored.snapshot["cohort"].values()} == {300}
    build = Build.objects.get()
    theirs = (bench.matrix == np.float32(planting.LACTATE)).any(axis=1)
    assert theirs.sum() == 1
    assert np.array_equal(build.workbench.matrix, bench.matrix[~theirs], equal_nan=True)
    assert np.array_equal(build.workbench.labels, bench.labels[~theirs])

    # Everything that was built on the dataset still works.
    draft = draft_pick(build=build, terms=build.suggested_size["terms"], actor="test")
    draft_finalise(draft=draft, actor="test")
    final_test_carry_out(run=draft.final_test)
    draft.final_test.refresh_from_db()
    assert draft.final_test.state == "finished"
    analysis_carry_out(analysis=analysis_ensure(dataset=past.dataset).latest)
    assert analysis_ensure(dataset=past.dataset).finished
    assert ward.api.send(reading(91, 29.5))["stored"] == 1
    ward_score()
    assert ward.api.get(f"stays/{ward.neighbour.uuid}/predictions")["up_to_date"]
    for delivery in (past.shared, past.alone, past.first):
        delivery_withdraw(delivery=delivery, actor="test")
    assert not past.dataset.patients.exists()
