"""The real worker and the real command, as processes."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest
from django.conf import settings

from icuweb.runtime import broker, lifeline, module_command, postgres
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

    def recover(self):
        """Do as the clock does after another worker's death, with every message lost."""
        from apps.operations.jobs import jobs_recover, unfinished_jobs
        from tests.support.database import purge_queues

        def all_finished():
            jobs_recover()
            return not any(arguments for _, arguments in unfinished_jobs())

        purge_queues()
        wait_until(all_finished)
        self.wait()


@pytest.fixture
def start_worker(queued_tasks):
    """Starts a Celery worker on the test database, serving every queue."""
    command = module_command("worker", *broker.QUEUES)
    environment = os.environ | {"ICUWEB_WARD": settings.WARD, "ICUWEB_TIME_ZONE": settings.TIME_ZONE}
    with ExitStack() as stack:

        def start():
            process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, bufsize=0)
            stack.enter_context(process)
            stack.callback(process.kill)
            process.stdin.write(lifeline.GO)
            return Worker(process, queued_tasks)

        yield start


@pytest.fixture
def worker(start_worker):
    return start_worker()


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


class RunningSite:
    """`icuweb serve` or `icuweb demo`, started and ready."""

    def __init__(self, process):
        self.process = process
        announcement = process.stdout.readline()
        assert announcement, "It ended before it was ready."
        self.address = re.search(r"http://\S+", announcement)[0]

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def children_called(self, word):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if _is_alive(child) and word in child.cmdline()]

    def stop(self, signal):
        """Send a signal, and return once the command and everything that it started have ended."""
        family = self.family()
        self.process.send_signal(signal)
        self.process.wait()
        wait_until(lambda: not any(map(_is_alive, family)))


def kill_with_children(pid):
    """As when a container is killed."""
    parent = psutil.Process(pid)
    parent.suspend()  # Or it would replace its children.
    family = [parent, *parent.children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(_is_alive, family)))


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start_site(tmp_path):
    """Starts `icuweb COMMAND --port 0` in a home folder of the test's own."""
    home = tmp_path / "my home"
    processes = []

    def start(*arguments):
        command = [*ICUWEB, *map(str, arguments), "--port", "0"]
        environment = os.environ | {"ICUWEB_HOME": str(home)}
        processes.append(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True))
        return RunningSite(processes[-1])

    start.home = home
    yield start
    for process in processes:
        process.terminate()
        process.communicate()
    postgres.Server(home).stop()
