"""Real PostgreSQL, Redis and S3 servers on loopback, each in a temporary folder of its own."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from app.bucket import Bucket
from app.outages import Outage
from app.settings import Settings
from tests.support import Running, free_port, wait_until

TOOLS = Path(__file__).parents[1] / ".tools" / "bin"  # where .ci/run puts what Debian lacks


def find_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return shutil.which(
        name, path=os.pathsep.join(map(str, [os.environ["PATH"], TOOLS, *debian, "/usr/sbin"]))
    )


class Service:
    program, user, environment = "", None, None

    def __init__(self, parent=None):
        self._parent = parent

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"homehum-{self.program}-", dir=self._parent))
        self.port = free_port()
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [find_program(self.program), *map(str, self.arguments())],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                user=self.user,
                process_group=0,
                env=self.environment,
            )
        wait_until(self._is_up)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process:
            self.kill()

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with contextlib.suppress(psycopg.OperationalError, ConnectionError, Outage):
            self.use()
            return True
        return False


class PostgreSQL(Service):
    program, user = "postgres", "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self, parent=None, durable=False):
        super().__init__(parent)
        self._durable = durable

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--auth=trust", "--username=homehum", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [find_program("initdb"), *options, "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def arguments(self):
        quick = [] if self._durable else ["-F"]
        return ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-N", 200, *quick]

    def use(self):
        self.run("SELECT 1")

    def run(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def url(self, database):
        return f"postgresql://homehum@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        self.run(f"CREATE DATABASE {(name := f'test_{secrets.token_hex(4)}')}")
        return self.url(name)

    def kill(self):
        """As a power cut would. Each of its processes leads a group of its own, so they are listed."""
        self.process.send_signal(signal.SIGSTOP)
        children = children_of(self.process.pid)
        for child in children:
            os.kill(child, signal.SIGKILL)
        super().kill()
        wait_until(lambda: not any(is_running(child) for child in children))

    def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGQUIT)  # which, unlike a kill, gives back its shared memory
            self.process.wait()


class Redis(Service):
    program = "redis-server"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def arguments(self):
        return ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def use(self):
        socket.create_connection(("127.0.0.1", self.port)).close()


class S3(Service):
    """SeaweedFS."""

    program = "weed"

    def prepare(self):
        self._keys = {"accessKey": secrets.token_hex(8), "secretKey": secrets.token_hex(16)}
        identity = {
            "name": "test",
            "credentials": [self._keys],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master.port", "volume.port", "filer.port")
        self._ports = {name: free_port() for part in parts for name in (part, f"{part}.grpc")}
        self._ports |= {"s3.port": self.port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}

    def arguments(self):
        return [
            *("server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", "-s3.config=s3.json", "-master.raftHashicorp", "-master.electionTimeout=1s"),
            *("-master.volumeSizeLimitMB=1000", "-volume.max=100"),
            *(f"-{part}.localSocket={self.folder}/{part}.sock" for part in ("filer", "s3")),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]

    def use(self):
        Bucket(Settings(**self.settings())).put("ready", bytes(2**12))  # which makes the bucket

    def settings(self):
        """With a new prefix each time, which is as good as an empty bucket."""
        return {
            "s3_bucket": f"homehum/{secrets.token_hex(4)}",
            "s3_endpoint": f"http://127.0.0.1:{self.port}",
            "s3_access_key": self._keys["accessKey"],
            "s3_secret_key": self._keys["secretKey"],
        }


class Workers(Running):
    """`homehum worker`, as on another machine."""

    def __init__(self, folder, environment):
        super().__init__(folder, ["worker"], environment)


def workers_of(server):
    names = {pid: Path(f"/proc/{pid}/comm").read_text().strip() for pid in children_of(server.process.pid)}
    return {name: pid for pid, name in names.items() if name.startswith("hum-")}


def children_of(pid):
    """Each thread has a list of its own."""
    found = []
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, listed.read_text().split())
    return found


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def as_environment(settings):
    return {f"HOMEHUM_{name.upper()}": str(value) for name, value in settings.items()}
