import logging
import socket
import threading

from celery import Celery, current_app
from django.db import connection
from django.utils.module_loading import autodiscover_modules

from apps.operations import queues
from icuweb.runtime import broker, database, sending
from icuweb.runtime.clock import Clock


def take(queue):
    """Read as a worker does, without finishing the task."""
    return connection.connection.execute("SELECT * FROM pgmq.read(%s, 3600, 1)", [queue]).fetchall()


def test_imports_and_training_wait_in_their_own_queue(queued_tasks):
    for name in ("intake.import", "bedside.score", "registry.train"):
        current_app.send_task(name)
    assert queued_tasks("jobs") == ["intake.import"]
    assert queued_tasks("training") == ["registry.train"]
    assert queued_tasks("scoring") == ["bedside.score"]


def test_scheduled_tasks_exist_are_sent_at_once_and_do_not_pile_up(queued_tasks, settings):
    def sent():
        return sorted(task for queue in broker.QUEUES for task in queued_tasks(queue))

    scheduled = sorted(entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values())
    for _ in range(3):
        Clock().send_due()
        assert sent() == scheduled
    autodiscover_modules("tasks")
    assert set(scheduled) <= set(current_app.tasks)


def test_a_message_is_sent_again_only_once_its_twin_has_been_taken(queued_tasks):
    for argument in (1, 1, 2):
        current_app.send_task("registry.train", args=[argument])
    assert len(queued_tasks("training")) == 2
    take("training")
    current_app.send_task("registry.train", args=[1])
    assert len(queued_tasks("training")) == 3


def test_the_worker_finishes_a_burst_of_tasks(worker, queued_tasks):
    for number in range(50):
        current_app.send_task("celery.accumulate", args=[number])
    worker.wait()
    assert not queued_tasks()


def test_a_broker_that_refuses_is_logged_once_and_fails_no_caller(settings, caplog):
    with socket.socket() as nobody_listening:
        nobody_listening.bind(("127.0.0.1", 0))
        settings.CELERY_BROKER_URL = f"redis://127.0.0.1:{nobody_listening.getsockname()[1]}/0"
        settings.BROKER_IS_DATABASE = False
        app = sending.ForgivingCelery(set_as_current=False)
        for number in range(3):
            app.send_task("registry.train", args=[number])
        app.outbox.drain()
    queues._valkey.cache_clear()
    assert [record.levelno for record in caplog.records] == [logging.ERROR]


def test_a_broker_that_hangs_keeps_no_caller_waiting(settings, monkeypatch):
    settings.BROKER_IS_DATABASE = False
    answers, sent = threading.Event(), []
    monkeypatch.setattr(sending, "waiting_in", lambda queue: answers.wait() and [])
    monkeypatch.setattr(Celery, "send_task", lambda app, name, *_, **__: sent.append(name))
    app = sending.ForgivingCelery(set_as_current=False)
    for name in ["first", *["again"] * 100]:
        app.send_task(name)
    assert not sent
    answers.set()
    app.outbox.drain()
    assert sent == ["first", "again"]


def test_tasks_are_still_sent_after_a_command_has_let_go_of_the_database(queued_tasks):
    for task in ("bedside.score", "bedside.tick"):
        with database():
            current_app.send_task(task)
    assert queued_tasks() == ["bedside.score", "bedside.tick"]
