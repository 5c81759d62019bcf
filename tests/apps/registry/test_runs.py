from contextlib import closing

import pytest
from django.db import connection
from django.urls import reverse

from apps.accounts.models import AuditEvent
from apps.intake.services import delivery_import, files_import
from apps.patients.models import Dataset
from apps.registry import tasks, training
from apps.registry.models import CohortCheck, ModelVersion, TrainingRun
from apps.registry.runs import run_request, run_start, with_mapped_columns
from ml.learners.method import Settings
from ml.sources.files import open_files
from tests.support.charts import source
from tests.support.localising import OUTCOME, hospital_rows
from tests.support.waiting import wait_until


@pytest.fixture
def request_run(make_dataset):
    dataset = make_dataset(30)
    return lambda: run_request(
        name="mine",
        outcome="one-year-death",
        dataset=dataset,
        settings=Settings("score-table", terms=2),
        actor="test",
    )


def carried_out(run):
    tasks.train(run.pk)
    return TrainingRun.objects.get(pk=run.pk)


def test_a_repeated_request_or_task_makes_one_model(request_run):
    run = request_run()
    assert request_run() == run
    assert carried_out(run).version == carried_out(run).version == ModelVersion.objects.get()
    assert request_run() != run


def test_an_interrupted_run_starts_again(request_run):
    run = request_run()
    run_start(run=run)
    run = carried_out(run)
    assert run.state == TrainingRun.State.FINISHED
    assert "Starting again" in run.log


def test_a_run_interrupted_twice_fails_visibly(request_run):
    run = request_run()
    run_start(run=run)
    run_start(run=run)
    run = carried_out(run)
    assert (run.state, run.version) == (TrainingRun.State.CRASHED, None)
    assert "stopped twice" in run.problem


def test_a_crash_is_shown_without_the_exceptions_text(request_run, monkeypatch):
    def crash(*_):
        raise ValueError("Jane Doe")

    monkeypatch.setattr(training, "train", crash)
    run = request_run()
    with pytest.raises(ValueError, match="Jane"):
        carried_out(run)
    run.refresh_from_db()
    assert run.state == TrainingRun.State.CRASHED
    assert "ValueError" in run.problem
    assert "Jane" not in run.problem + run.log


def test_the_command_prints_a_summary(run_icuweb, make_dataset):
    make_dataset(30)
    command = ["train", "one-year-death", "--dataset", "past", "--name", "mine", "--method", "score-table"]
    summary = run_icuweb(*command).stdout
    assert summary.startswith("mine v1: one-year-death by score-table. Tested on too few patients")
    assert "SAPS II" in summary


def test_a_run_cancelled_midway_stops_and_stores_nothing(request_run, data_staff_client, monkeypatch):
    run, steps = request_run(), []

    def cancel_at_first_step(*, run, message):
        steps.append(message)
        data_staff_client.post(reverse("registry:cancel", args=[run.uuid]))

    monkeypatch.setattr("ml.working.ASK_EVERY_SECONDS", 0)
    monkeypatch.setattr(training, "run_log", cancel_at_first_step)
    assert (carried_out(run).state, len(steps)) == (TrainingRun.CANCELLED, 1)
    assert not ModelVersion.objects.exists()
    assert "Cancelled by" in data_staff_client.get(run.get_absolute_url()).text


def test_a_killed_worker_leaves_no_half_made_model_and_the_next_one_finishes(start_worker, request_run):
    run, other = request_run(), connection.copy()
    with closing(other), other.cursor() as cursor:
        # The worker is held just short of storing the model's contents, with its version already written.
        cursor.execute("BEGIN; LOCK TABLE registry_modelcontents")
        worker = start_worker()
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'registry_modelcontents'::regclass"
        wait_until(lambda: cursor.execute(waiting).fetchone())
        worker.process.kill()
        worker.process.wait()
    assert not ModelVersion.objects.exists()

    start_worker().recover()
    run.refresh_from_db()
    assert "Starting again" in run.log
    assert run.version == ModelVersion.objects.get(contents__isnull=False) == ModelVersion.objects.get()


def test_the_cohort_is_shown_before_training_and_only_ticked_columns_are_confirmed(data_staff_client):
    dataset = Dataset.objects.create(name="past")
    rows = hospital_rows(60, extra=lambda died, _: {f"site:{name}": (1, 1) for name in ("a", "b", "died")})
    delivery_import(dataset=dataset, source=source(*rows), actor="test")
    form = {"dataset": dataset.uuid, "outcome": OUTCOME, "method": "best", "check": ""}
    url = data_staff_client.post(reverse("registry:train"), form).url
    tasks.check_cohort(CohortCheck.objects.get().pk)
    page = data_staff_client.get(url).text
    assert "Too few to trust" in page
    assert (page.count('name="confirmed"'), page.count("it is an outcome")) == (2, 1)
    data_staff_client.post(url, {"confirmed": ["site:a"]})
    assert TrainingRun.objects.get().settings["confirmed"] == ["site:a"]
    assert AuditEvent.objects.get(action="column.confirmed").detail == {"column": "site:a"}


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_a_mapping_confirms_only_the_columns_that_say_so(db, tmp_path, is_confirmed):
    (tmp_path / "stays.csv").write_text("id,cfs,ward,note\n1,3,a,4\n")
    rules = [
        {"source": "cfs", "variable": "site:CFS", "known_at": 0, "confirmed": is_confirmed},
        {"source": "ward", "variable": "site:Ward", "known_at": 0, "categories": ["a"], "confirmed": True},
        {"source": "note", "variable": "site:Note", "known_at": 0},
    ]
    table = {
        "layout": "stays",
        "header": ["id", "cfs", "ward", "note"],
        "hour": 24,
        "fields": {"stay_id": "id"},
    }
    with open_files([tmp_path]) as files:
        mapping = {"version": 1, "name": "ours", "tables": [table | {"variables": rules}]}
        dataset = files_import(dataset_name="d", files=files, mapping=mapping, actor="test").delivery.dataset
    assert with_mapped_columns(Settings(), dataset).confirmed == ["site:CFS"] * is_confirmed + ["site:Ward=a"]
    assert "site:Ward=a" in dataset.stays.values_list("series__variable", flat=True)
