"""A homehum to test: in this process with jobs run by hand (`Site`), or as real processes (`Server`)."""

import contextlib
import io
import os
import re
import signal
import socket
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx
import numpy as np
import soundfile
from click.testing import CliRunner
from fastapi.testclient import TestClient

from app import clock
from app.accounts.browser import COOKIE
from app.accounts.models import Person, TokenKind
from app.accounts.service import digest, first_admin, issue_token
from app.homes.models import Member
from app.jobs.models import QUEUES
from app.main import create_app
from app.settings import Settings
from app.store import Store
from homehum.cli.main import main
from worker.tasks.runner import run_next

COMMAND = os.environ.get("TESTED_COMMAND") or str(Path(sys.executable).with_name("homehum"))
T0 = datetime(2024, 5, 1, 8, tzinfo=UTC)


def noise(seconds, channels=1, level=0.01, rate=16_000, seed=0):
    """(samples, channels)"""
    return level * np.random.default_rng(seed).standard_normal((round(seconds * rate), channels), "float32")


def wav(samples, rate=16_000, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format="WAV")
    return file.getvalue()


def homehum(*arguments, **environment):
    """The command, in this process."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], env=environment)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class HomeClient:
    """One home, through the API."""

    def __init__(self, http, home_id):
        self.http, self.id = http, home_id
        self.api, self.pages = f"/api/v1/homes/{home_id}", f"/homes/{home_id}"

    @classmethod
    def create(cls, http, **settings):
        usual = {
            "name": "Home",
            "timezone": "UTC",
            "array": "mono",
            "consent_by": "Resident",
            "recipe": "light",
        }
        return cls(http, http.post("/api/v1/homes", json=usual | settings).raise_for_status().json()["id"])

    def upload(self, content, start=T0, name="sound.wav", **fields):
        if start:
            fields["started_at"] = start if isinstance(start, str) else start.isoformat()
        return self.http.post(f"{self.api}/recordings", data=fields, files={"file": (name, content)})

    def status(self):
        return self.http.get(self.api).raise_for_status().json()

    def spans(self, start, end):
        window = {"start": start.isoformat(), "end": end.isoformat()}
        return self.http.get(f"{self.api}/timeline", params=window).raise_for_status().json()["spans"]

    def states(self, start, end):
        """[(activity or state, seconds)], with equal neighbours joined."""
        runs = []
        for span in self.spans(start, end):
            seconds = (
                datetime.fromisoformat(span["end"]) - datetime.fromisoformat(span["start"])
            ).total_seconds()
            name = span["activity"] or span["state"]
            runs.append((name, round(seconds + (runs.pop()[1] if runs and runs[-1][0] == name else 0), 3)))
        return runs

    def question(self):
        reply = self.http.get(f"{self.api}/questions/next").raise_for_status()
        return reply.json() if reply.status_code == 200 else None

    def answer(self, question, **body):
        return self.http.post(f"/api/v1/questions/{question['id']}/answer", json=body)


class Site:
    def __init__(self, folder, **settings):
        self.store = Store(Settings(data=folder, **settings))
        self.app = create_app(self.store)
        with self.store.session() as db:
            self.admin = first_admin(db)
        self.http = self.client(self.admin)

    def client(self, person=None):
        """With the person's API token, which pages accept too."""
        if person is None:
            return TestClient(self.app, follow_redirects=False)
        with self.store.session() as db:
            token = issue_token(db, person, TokenKind.API)
        return TestClient(self.app, headers={"Authorization": f"Bearer {token}"}, follow_redirects=False)

    def browser(self, person):
        """Signed in with a cookie, and sending its CSRF token."""
        with self.store.session() as db:
            secret = issue_token(db, person, TokenKind.SESSION)
        return TestClient(
            self.app, cookies={COOKIE: secret}, headers={"X-CSRF-Token": digest(f"csrf {secret}")}
        )

    def person(self, home=None, role="family", is_admin=False, is_tablet=False, **grant):
        with self.store.session() as db:
            person = Person(name=role.capitalize(), is_admin=is_admin, is_tablet=is_tablet)
            db.add(person)
            db.flush()
            if home:
                db.add(Member(home_id=home.id, person_id=person.id, role=role, **grant))
            db.commit()
        return person

    def home(self, **settings):
        return HomeClient.create(self.http, **settings)

    def work(self):
        """Do every job that can start, as the workers would."""
        while any(run_next(self.store, queue) for queue in QUEUES):
            pass

    def files(self, kind):
        return [path for path in (self.store.folder / kind).rglob("*") if path.is_file()]


class Clock:
    """The product's time in this process. It stands still until it is moved."""

    def __init__(self):
        self.ms = clock.now()

    def set(self, moment):
        self.ms = clock.to_ms(moment)

    def advance(self, ms):
        self.ms += ms


class Running:
    """A command of homehum's on a data folder, in a process group of its own."""

    def __init__(self, folder, arguments, environment):
        self.folder, self.log = folder, folder.with_suffix(".log")
        self._command = [COMMAND, *arguments, "--data", str(folder)]
        self._environment = os.environ | environment

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                stdout=log,
                stderr=log,
                env=self._environment,
                cwd=self.log.parent,
                process_group=0,
            )

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Server(Running):
    """`homehum serve` or `homehum demo` on loopback."""

    def __init__(self, folder, command="serve", **environment):
        port = free_port()
        super().__init__(folder, [*command.split(), "--port", str(port)], environment)
        self.url = f"http://127.0.0.1:{port}"
        asking = [COMMAND, "token", "--data", folder]
        token = subprocess.check_output(asking, text=True, env=self._environment).strip()
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False)

    def start(self):
        super().start()
        wait_until(self._is_healthy)

    def setup_link(self):
        return re.findall(r"http\S+/setup/\w+", self.log.read_text())[-1]

    def _is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False
