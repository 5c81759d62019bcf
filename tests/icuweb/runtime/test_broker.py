from celery import current_app
from django.db import connection
from django.utils.module_loading import autodiscover_modules

from icuweb.runtime import broker
from icuweb.runtime.site import Site


def take(queue):
    """Read as a worker does, without finishing the task."""
    return connection.connection.execute("SELECT * FROM pgmq.read(%s, 3600, 1)", [queue]).fetchall()


def test_imports_and_training_wait_in_their_own_queue(queued_tasks):
    for name in ("intake.import", "bedside.score", "registry.train"):
        current_app.send_task(name)
    assert queued_tasks("jobs") == ["intake.import"]
    assert queued_tasks("training") == ["registry.train"]
    assert queued_tasks("scoring") == ["bedside.score"]


def test_scheduled_tasks_exist_and_are_sent_once_when_due(queued_tasks, settings):
    site = Site(port=0, children=[], background=[])
    site.rest(0)
    site.rest(0)
    sent = [task for queue in broker.QUEUES for task in queued_tasks(queue)]
    assert sorted(sent) == sorted(entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values())
    autodiscover_modules("tasks")
    assert set(sent) <= set(current_app.tasks)


def test_a_dead_workers_task_is_offered_again_but_not_for_ever(queued_tasks):
    current_app.send_task("intake.import")
    assert take("jobs")
    assert not take("jobs")
    offered = []
    for _ in range(broker.PROMPT_RETRIES + 1):
        broker.release_unfinished(connection.connection, "jobs")
        offered.append(bool(take("jobs")))
    assert offered == [True] * broker.PROMPT_RETRIES + [False]


def test_the_worker_finishes_a_burst_of_tasks(worker, queued_tasks):
    for _ in range(50):
        current_app.send_task("celery.accumulate")
    worker.wait()
    assert not queued_tasks()
