"""A private PostgreSQL, started when the first test needs it."""

import pytest
from django.conf import settings
from django.db import connection

from icuweb.runtime import broker, database, postgres


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    with postgres.running(settings.HOME, durable=False):
        with django_db_blocker.unblock(), database(), connection.cursor() as cursor:
            # Tests that commit are cleaned up with TRUNCATE.
            cursor.execute("ALTER TABLE accounts_auditevent DISABLE TRIGGER audit_refuses_truncate")
        yield
        with django_db_blocker.unblock(), database(migrate=False):
            pass  # Leaving closes the connections.


def purge_queues():
    with connection.cursor() as cursor:
        for queue in broker.QUEUES:
            cursor.execute("SELECT pgmq.purge_queue(%s)", [queue])


@pytest.fixture
def queued_tasks(transactional_db):
    """Empties the queues, and gives a function that lists the names of the tasks waiting in one."""
    purge_queues()

    def names(queue="scoring"):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT message #>> '{{headers,task}}' FROM pgmq.q_{queue} ORDER BY msg_id")
            return [name for (name,) in cursor.fetchall()]

    return names
