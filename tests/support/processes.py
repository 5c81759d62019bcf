"""The real worker and the real command, as processes."""

import os
import subprocess
import sys

import pytest
from django.conf import settings

from icuweb.runtime import broker
from tests.support.waiting import wait_until

ICUWEB = [sys.executable, "-m", "icuweb"]


class Worker:
    def __init__(self, process, queued_tasks):
        self.process = process
        self._queued_tasks = queued_tasks

    def wait(self):
        """Return once every task has finished, including any that those tasks sent."""

        def idle():
            assert self.process.poll() is None, "The worker has died."
            return not any(self._queued_tasks(queue) for queue in broker.QUEUES * 2)

        wait_until(idle)


@pytest.fixture
def worker(queued_tasks):
    """A Celery worker on the test database, serving both queues."""
    command = [sys.executable, "-m", "icuweb.runtime.worker", *broker.QUEUES]
    environment = os.environ | {"ICUWEB_WARD": settings.WARD, "ICUWEB_TIME_ZONE": settings.TIME_ZONE}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
        yield Worker(process, queued_tasks)
        process.kill()


@pytest.fixture
def run_icuweb(transactional_db):
    """Runs `icuweb ARGUMENTS...` on the test database. Keywords are environment variables."""

    def run(*arguments, check=True, **environment):
        result = subprocess.run(
            [*ICUWEB, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
