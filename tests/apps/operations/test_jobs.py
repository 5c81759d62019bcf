from contextlib import closing, contextmanager

import pytest
from celery import current_app
from django.apps import apps
from django.db import OperationalError, connection
from django.utils.module_loading import autodiscover_modules

from apps.intake.models import Upload
from apps.intake.uploads import jobs as upload_jobs
from apps.intake.uploads.folder import Entry
from apps.intake.uploads.services import upload_receive, upload_start
from apps.operations.claims import is_claimed
from apps.operations.jobs import JOBS, jobs_recover, unfinished_jobs
from apps.operations.queues import waiting_in
from apps.patients.models import Dataset
from apps.registry.models import Job, TrainingRun
from tests.support.database import purge_queues


@pytest.fixture
def run(queued_tasks):
    """A run whose message was lost."""
    autodiscover_modules("tasks")
    dataset = Dataset.objects.create(name="past")
    return TrainingRun.objects.create(name="m", outcome="hospital-death-24h", dataset=dataset, settings={})


@contextmanager
def another_worker_at(work):
    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [work])
        yield
        cursor.execute("SELECT pg_advisory_unlock_all()")


def waiting(queue):
    return [message["work"] for message in waiting_in(queue)]


def test_every_kind_of_job_is_recovered_by_a_task_outside_the_scoring_queue(db):
    autodiscover_modules("tasks")
    assert {rows.model for rows in JOBS.values()} == {m for m in apps.get_models() if issubclass(m, Job)}
    for task, _ in unfinished_jobs():
        assert task in current_app.tasks
        assert current_app.amqp.router.route({}, task)["queue"].name != "scoring"


def test_a_lost_job_is_sent_again_once(run):
    jobs_recover()
    jobs_recover()
    assert (waiting("training"), waiting("jobs")) == ([f"registry.train {run.pk}"], [])


def test_a_finished_job_is_left_alone(run):
    TrainingRun.objects.update(state=TrainingRun.CANCELLED)
    jobs_recover()
    assert not waiting("training")


def test_a_job_in_hand_is_neither_sent_again_nor_started_twice(run):
    with another_worker_at(f"registry.train {run.pk}"):
        jobs_recover()
        current_app.tasks["registry.train"](run.pk)
    run.refresh_from_db()
    assert (waiting("training"), run.attempts) == ([], 0)


def test_claims_are_seen_whatever_their_hash(db):
    for work in map(str, range(8)):
        with another_worker_at(work):
            assert is_claimed(work)
            assert not is_claimed(f"{work} else")


def test_files_that_keep_stopping_the_worker_are_given_up(queued_tasks, data_staff, monkeypatch):
    def cut_off(*_):
        raise OperationalError

    autodiscover_modules("tasks")
    monkeypatch.setattr(upload_jobs, "_examine", cut_off)
    upload = upload_start(owner=data_staff, entries=[Entry("a.csv", 3)], dataset_name="past")
    upload_receive(upload=upload, offset=0, data=b"a,b")
    examine, work = current_app.tasks["intake.examine"], f"intake.examine {upload.uuid}"
    for _ in range(2):
        purge_queues()
        with pytest.raises(OperationalError):
            examine(str(upload.uuid))
        jobs_recover()
        assert waiting("jobs") == [work]
    examine(str(upload.uuid))
    upload.refresh_from_db()
    assert (upload.state, "stopped twice" in upload.error) == (Upload.State.REFUSED, True)
