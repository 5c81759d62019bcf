"""docker-compose.yml without Docker: each service's own command, as a process on loopback.

Only addresses and paths are changed, in the commands, the environment and the proxy's configuration alike.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

import pytest

from tests.support.processes import kill_with_children
from tests.support.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
PORTS = {"postgres": 5432, "valkey": 6379, "web": 8000, "http": 8080, "https": 8443}
# PostgreSQL refuses to run as root.
_UNPRIVILEGED = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
_DEBIAN = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], *_DEBIAN])


def program(name):
    """Redis stands in for Valkey. A missing program skips the test, but never in CI."""
    found = shutil.which(name, path=_PATH) or shutil.which(name.replace("valkey", "redis"), path=_PATH)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; see .ci/run.")
    return found


def compose_config(folder, variables):
    """What Compose makes of the file, with these lines in .env."""
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [
        program("docker-compose"),
        "--file",
        ROOT / "docker-compose.yml",
        "--project-directory",
        folder,
    ]
    return subprocess.run(
        [*command, "config", "--format", "json"], env={"HOME": str(folder)}, capture_output=True, text=True
    )


def filled_in(folder):
    """What an installer must supply."""
    secrets = ("ICUWEB_SECRET_KEY", "DATABASE_PASSWORD", "BROKER_PASSWORD")
    place = {
        "ICUWEB_HOST_NAME": "localhost",
        "ICUWEB_TIME_ZONE": "Europe/Madrid",
        "TLS_FOLDER": folder / "tls",
    }
    return place | {name: token_hex(32) for name in secrets}


class Stack:
    def __init__(self, folder, **choices):
        self.folder, self.processes, self.ports = folder, {}, _free_ports()
        self.variables = filled_in(folder) | {"DATABASE_MEMORY": "64MB"} | choices
        shutil.copytree(ROOT / "deploy", folder / "deploy")
        config = compose_config(folder, self.variables)
        assert config.returncode == 0, config.stderr
        self.services = json.loads(config.stdout)["services"]
        self.address = f"https://localhost:{self.ports['https']}"
        self.certificate = str(folder / "tls/certificate.pem")
        self.database_url = self.environment("web")["DATABASE_URL"]

    def up(self, *names):
        """Start these services, or all, each once what it depends on is as the file requires."""
        for name in names or self.services:
            if name in self.processes:
                continue
            needs = self.services[name].get("depends_on", {})
            for needed, how in needs.items():
                self.up(needed)
                if how["condition"] == "service_healthy":
                    self.wait_until_healthy(needed)
                elif how["condition"] == "service_completed_successfully":
                    assert self.processes[needed].wait() == 0, self.log(needed)
            if name == "postgres":
                self._first_start_of_postgres()
            elif name == "proxy":
                self._first_start_of_proxy()
            else:
                self.start(name)

    def start(self, name):
        first, *rest = (self.local(name, word) for word in self.services[name]["command"])
        who = {}
        if name == "postgres":
            who, rest = _UNPRIVILEGED, [*rest, "-k", self.local(name, "/var/run/postgresql")]
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [program(first), *rest],
                env=self.environment(name),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **who,
            )

    def kill(self, name):
        kill_with_children(self.processes[name].pid)
        self.processes[name].wait()

    @contextmanager
    def down(self, name):
        """SIGKILL, and afterwards what `restart: unless-stopped` does."""
        assert self.services[name]["restart"] == "unless-stopped"
        self.kill(name)
        try:
            yield
        finally:
            self.start(name)

    def is_healthy(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        kind, *words = (self.local(name, word) for word in self.services[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else [program(words[0]), *words[1:]]
        return subprocess.run(command, env=self.environment(name), capture_output=True).returncode == 0

    def wait_until_healthy(self, name):
        wait_until(lambda: self.is_healthy(name), every=0.3)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def environment(self, name="web"):
        given = self.services[name].get("environment", {})
        from_image = {
            "PATH": _PATH,
            "PGDATA": self.local(name, "/var/lib/postgresql/data"),
            "LC_ALL": "C.UTF-8",
        }
        return from_image | {
            variable: value if variable == "TLS_FOLDER" else self.local(name, value)
            for variable, value in given.items()
        }

    def local(self, name, text):
        """What a container's addresses and paths are on this machine."""
        words = {str(port): str(self.ports[use]) for use, port in PORTS.items()} | self._mounts(name)
        text = re.sub(r"\b(postgres|valkey|web)(?=:\d)|0\.0\.0\.0", LOOPBACK, text)
        text = re.sub(r"resolver .*;", "", text)
        return re.sub(
            rf"(?<![\w/])({'|'.join(map(re.escape, words))})\b", lambda found: words[found[0]], text
        )

    def _mounts(self, name):
        service, mounts = self.services[name], {}
        in_memory = [{"type": "tmpfs", "target": line.partition(":")[0]} for line in service.get("tmpfs", [])]
        for mount in service.get("volumes", []) + in_memory:
            if mount["type"] == "bind":
                mounts[mount["target"]] = mount["source"]
                continue
            place = self.folder / "volumes" / mount.get("source", name + mount["target"].replace("/", "-"))
            place.mkdir(parents=True, exist_ok=True)
            if name == "postgres" and _UNPRIVILEGED:
                shutil.chown(place, _UNPRIVILEGED["user"])
            mounts[mount["target"]] = str(place)
        return mounts

    def _first_start_of_postgres(self):
        """As the image's entry point does."""
        run = {"env": self.environment("postgres"), "cwd": self.folder, "check": True, **_UNPRIVILEGED}
        access = ["--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256"]
        subprocess.run([program("initdb"), *access, "--no-sync"], stdout=subprocess.DEVNULL, **run)
        self.start("postgres")
        self.wait_until_healthy("postgres")
        script = self.local("postgres", "/docker-entrypoint-initdb.d/database.sql")
        server = ["-h", self.local("postgres", "/var/run/postgresql"), "-p", str(self.ports["postgres"])]
        subprocess.run([program("psql"), *server, "-Upostgres", "-qvON_ERROR_STOP=1", "-f", script], **run)

    def _first_start_of_proxy(self):
        (tls := self.folder / "tls").mkdir()
        request = "req -x509 -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        files = "-addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
        subprocess.run(
            [program("openssl"), *request.split(), *files.split()], cwd=tls, check=True, capture_output=True
        )
        configuration = Path(self.local("proxy", "/etc/icuweb/nginx.conf"))
        configuration.write_text(self.local("proxy", configuration.read_text()))
        self.start("proxy")


@contextmanager
def stack(**choices):
    # Not under pytest's own folder, which only this user can enter.
    with tempfile.TemporaryDirectory(prefix="icuweb-stack-") as folder:
        Path(folder).chmod(0o755)
        made = Stack(Path(folder), **choices)
        try:
            yield made
        finally:
            for name, process in made.processes.items():
                print(f"--- {name}\n{made.log(name)[-3000:]}")
                process.terminate()
            for process in made.processes.values():
                process.wait()


def _free_ports():
    with ExitStack() as held:
        return {
            use: held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for use in PORTS
        }
