"""The embedded PostgreSQL server of one home folder, shared by every command that runs there.

Each user of the server holds a shared lock on one file, which the kernel drops however the process ends.
Whoever can turn that lock into an exclusive one is the last out, and stops the server.
"""

import fcntl
import hashlib
import os
import shutil
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from filelock import FileLock

from icuweb.runtime import postgres_programs as programs
from ml.errors import InputError

DATABASE = ROLE = "icuweb"
PORT = 5432  # Only names the socket file: the server opens no TCP port.
PATIENCE_SECONDS = 120
POLL_SECONDS = 0.02


def socket_folder(home: Path) -> Path:
    """Not in the home folder, because a socket's whole path must fit in about 100 bytes."""
    return Path("/tmp") / f"icuweb-{hashlib.sha256(os.fsencode(home)).hexdigest()[:16]}"


@contextmanager
def running(home: Path, *, durable: bool = True) -> Iterator[None]:
    """Start or adopt the server. Without `durable` it never waits for the disk, which suits tests."""
    server = Server(home, durable=durable)
    with (home / "postgres.users").open("w") as users:
        try:
            with server.lock:
                fcntl.flock(users, fcntl.LOCK_SH)
                server.ensure_started()
            yield
        finally:
            with server.lock:
                try:
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    pass
                else:
                    server.stop()
                finally:
                    fcntl.flock(users, fcntl.LOCK_UN)


class Server:
    def __init__(self, home: Path, *, durable: bool = True) -> None:
        self.data = home / "postgres"
        self.log = home / "postgres.log"
        self.sockets = socket_folder(home)
        self.lock = FileLock(home / "postgres.lock")
        self.durable = durable

    def ensure_started(self) -> None:
        """Call with `lock` held."""
        programs.make_private_folder(self.sockets)
        if self.process() and self._answers():
            return
        self.stop()
        if not self.data.exists():
            self._create()
        self._start()

    def stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)  # PostgreSQL's "fast shutdown".
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(POLL_SECONDS)
                if process.ppid() == os.getpid():
                    process.wait()
        shutil.rmtree(self.sockets, ignore_errors=True)

    def process(self) -> psutil.Process | None:
        """The live server. After a crash or a reboot its recorded pid may belong to something else."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int((self.data / "postmaster.pid").read_text().partition("\n")[0]))
            if str(self.sockets) in process.cmdline():
                return process
        return None

    def _create(self) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made database.
        draft = self.data.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        programs.make_private_folder(draft)
        options = [f"--username={ROLE}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        options += ["--set=timezone=UTC", "--set=log_timezone=UTC"] + ([] if self.durable else ["--no-sync"])
        if programs.start("initdb", draft, options, log=self.log).wait():
            raise self._failure()
        draft.rename(self.data)

    def _start(self) -> None:
        programs.make_private_folder(self.sockets)
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        settings = {
            "listen_addresses": "",
            "port": PORT,
            "fsync": "on" if self.durable else "off",
            "jit": "off",
            "max_connections": 400,
            "max_wal_size": "2GB",
            # Errors, failed statements and their details quote patients' data.
            "log_min_error_statement": "panic",
            "log_min_messages": "log",
            "log_error_verbosity": "terse",
            "log_checkpoints": "off",
        }
        options = ["-k", str(self.sockets), *(f"--{name}={value}" for name, value in settings.items())]
        process = programs.start("postgres", self.data, options, log=self.log)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._answers():
            if process.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(POLL_SECONDS)

    def _answers(self) -> bool:
        """Whether the server takes connections, creating icuweb's database the first time it does."""
        try:
            with psycopg.connect(
                host=str(self.sockets), port=PORT, user=ROLE, dbname="postgres", autocommit=True
            ) as connection:
                if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE]).rowcount:
                    connection.execute(f"CREATE DATABASE {DATABASE}")
        except psycopg.OperationalError:
            return False
        return True

    def _failure(self) -> InputError:
        return InputError(f"The embedded PostgreSQL did not start; {self.log} says why.")
