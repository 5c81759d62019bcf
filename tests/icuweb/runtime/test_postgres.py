import subprocess
import sys

import psutil
import psycopg
import pytest

from icuweb.runtime import postgres
from ml.errors import InputError
from tests.support.waiting import wait_until

HOLD = """
import sys
from pathlib import Path
from icuweb.runtime import postgres

with postgres.running(Path(sys.argv[1]), durable=False):
    print("holding", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Inside a private folder, and with a name too long and odd for a socket's path."""
    home = tmp_path_factory.mktemp("private") / ("Ward 3's données " * 6)
    home.mkdir(mode=0o700)
    return home


def hold(home):
    command = [sys.executable, "-c", HOLD, home]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def query(home, statement):
    host = str(postgres.socket_folder(home))
    with psycopg.connect(host=host, port=postgres.PORT, user=postgres.ROLE) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def test_commands_that_start_together_share_a_private_server_and_the_last_stops_it(home):
    with hold(home) as first, hold(home) as second:
        assert first.stdout.readline() == second.stdout.readline() == "holding\n"
        server = postgres.Server(home).process()
        first.communicate()
        assert query(home, "SHOW listen_addresses") == ""
        assert query(home, "SELECT upper('é')") == "É"
        assert postgres.socket_folder(home).stat().st_mode & 0o777 == 0o700
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
    assert not postgres.socket_folder(home).exists()
    assert home.stat().st_mode & 0o777 == 0o700


def test_the_server_of_a_killed_command_is_adopted(home):
    with hold(home) as killed:
        killed.stdout.readline()
        killed.kill()
    orphan = postgres.Server(home).process()
    with postgres.running(home, durable=False):
        assert postgres.Server(home).process().pid == orphan.pid
    assert postgres.Server(home).process() is None


def test_a_killed_server_is_started_again_with_its_data(home):
    with postgres.running(home, durable=False):
        query(home, "CREATE TABLE kept AS SELECT 42")
        server = postgres.Server(home).process()
        for process in [server, *server.children()]:
            process.kill()
        wait_until(lambda: postgres.Server(home).process() is None)
        with postgres.running(home, durable=False):
            assert query(home, "TABLE kept") == 42


def test_a_recorded_pid_that_now_belongs_to_something_else_is_left_alone(home):
    with postgres.running(home, durable=False):
        pass
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (home / "postgres/postmaster.pid").write_text(f"{bystander.pid}\n")
        with postgres.running(home, durable=False):
            assert query(home, "SELECT 1") == 1
        assert bystander.poll() is None


def test_a_socket_folder_open_to_others_is_refused(tmp_path):
    postgres.socket_folder(tmp_path).mkdir()
    postgres.socket_folder(tmp_path).chmod(0o755)
    with pytest.raises(InputError, match="not private"), postgres.running(tmp_path):
        pass
