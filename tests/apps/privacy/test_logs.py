"""Errors that quote a patient, by each road to the log."""

import logging
import socket
import subprocess
import sys
import threading
import warnings
from datetime import datetime

import polars as pl
import pytest
from celery import current_app
from celery.app.trace import build_tracer
from django.db import DatabaseError, connection, transaction
from django.test import Client

from apps.accounts.models import Hospital
from apps.privacy import logs, views
from icuweb.home import home_folder
from icuweb.runtime.postgres import Server
from tests.support.waiting import wait_until

MARKER = "Quarrington" + "770011"


def in_postgresql():
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT %s::int", [MARKER])


def in_a_constraint():
    with transaction.atomic():
        Hospital.objects.bulk_create([Hospital(name=MARKER), Hospital(name=MARKER)])


def behind_another():
    try:
        {}[MARKER]
    except KeyError as error:
        error.add_note(MARKER)
        raise ExceptionGroup(MARKER, [ValueError(MARKER)]) from error


FAULTS = {
    "InvalidTextRepresentation: 22P02": in_postgresql,
    "UniqueViolation: 23505 accounts_hospital accounts_hospital_name_key": in_a_constraint,
    "polars.exceptions.InvalidOperationError": lambda: pl.Series([MARKER]).cast(pl.Int64),
    "ValueError": lambda: datetime.fromisoformat(MARKER),
    "FileNotFoundError: No such file or directory": lambda: open(f"{MARKER}.csv"),  # noqa: SIM115, PTH123
    "KeyError": behind_another,
}


@pytest.mark.parametrize("said", FAULTS)
def test_an_error_is_logged_by_type_and_place_alone(said, data_staff, client_for, caplog, monkeypatch):
    fault = FAULTS[said]
    with pytest.raises(Exception, match=MARKER) as raised:
        fault()

    def in_a_page():
        monkeypatch.setattr(views, "subjects_known_as", lambda _: fault())
        client = client_for(data_staff)
        client.raise_request_exception = False
        assert client.post(f"/privacy/?mrn={MARKER}", {"identifier": MARKER}).status_code == 500

    def in_a_task():
        @current_app.task(name=f"test.{said}", shared=False, lazy=False)
        def task():
            fault()

        build_tracer(task.name, task, app=current_app, eager=True)("id", (), {}, {"id": "id"})

    def by_hand():
        logging.getLogger("apps").error("It failed: %r", raised.value, exc_info=raised.value)
        logging.getLogger("apps").error(raised.value)

    for road in (in_a_page, in_a_task, by_hand):
        caplog.clear()
        road()
        assert MARKER not in caplog.text
        assert said in caplog.text
        assert "test_logs.py" in caplog.text


def test_an_address_that_is_not_ours_is_not_logged(db, caplog):
    caplog.set_level("INFO", "django")
    assert Client().get(f"/ward/{MARKER}/").status_code == 404
    assert MARKER not in caplog.text
    assert "Not Found: an unknown address" in caplog.text


def test_the_web_server_logs_no_request_line(tmp_path_factory):
    address = tmp_path_factory.mktemp("web") / "s"
    command = [sys.executable, "-m", "icuweb.runtime.web", f"unix:{address}", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with socket.socket(socket.AF_UNIX) as client:
                wait_until(lambda: client.connect_ex(str(address)) == 0)
                client.settimeout(60)
                client.sendall(f"GET /stays?name=Zebulon {MARKER} HTTP/1.1\r\n\r\n".encode())
                assert MARKER.encode() in client.makefile("rb").read()
        finally:
            server.terminate()
        log = server.communicate()[1]
    assert ("Invalid request from" in log, MARKER in log) == (True, False)


def test_postgresql_logs_no_value(transactional_db):
    for fault in (in_postgresql, in_a_constraint):
        with pytest.raises(DatabaseError, match=MARKER):
            fault()
    assert MARKER not in Server(home_folder()).log.read_text()


def test_threads_and_warnings_quote_nothing(caplog, monkeypatch):
    # The test runner has put its own hook in place.
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    logs.install()
    (thread := threading.Thread(target=int, args=[MARKER])).start()
    thread.join()
    assert ("ValueError" in caplog.text, MARKER in caplog.text) == (True, False)
    assert warnings.formatwarning(MARKER, UserWarning, "code.py", 7) == "code.py:7: UserWarning\n"
