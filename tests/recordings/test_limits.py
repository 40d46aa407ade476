"""Past a limit the refusal is quick and clear, and no damaged file brings the server down."""

import asyncio
import io
import os
import resource
import socket
import sys
from datetime import timedelta
from pathlib import Path

import httpx
import pytest

from app.recordings.decode import decoding
from homehum.core.arrays import PRESETS
from tests.recordings.hostile import damaged, flac_with_cover, full_of_gaps, silent_flac, with_index_of
from tests.recordings.test_decode import FORMATS, decoded, encoded, seconds
from tests.support import T0, HomeClient, Server, noise, wav

COPIES = int(os.environ.get("DAMAGED_COPIES", 8))  # of each good file
A_HOME = 500  # files, three days apart; more would reach back to dates that are refused unread
MORE_MEMORY = 300 * 2**20  # bytes that the web process may take beyond what it has at rest
CPU_S = 5  # for one file; decoding the smallest of the huge ones takes many times that

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps a process, and reads /proc")


class Capped:
    """A real server whose web process cannot take much more memory, and must answer within CPU_S of work."""

    def __init__(self, server):
        self.server, self.home, self.sent = server, HomeClient.create(server.http), 0
        self.home.upload(wav(noise(2))).raise_for_status()
        self._process = Path(f"/proc/{server.process.pid}")
        cap = int((self._process / "statm").read_text().split()[5]) * resource.getpagesize() + MORE_MEMORY
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))

    def upload(self, content):
        self.sent += 1
        if self.sent > A_HOME:
            self.home, self.sent = HomeClient.create(self.server.http), 1
        before = self._cpu_s()
        reply = self.home.upload(content, T0 - timedelta(days=3 * self.sent))
        assert self._cpu_s() - before < CPU_S
        return reply

    def _cpu_s(self):
        return sum(map(int, (self._process / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("capped") / "data") as server:
        yield Capped(server)


@pytest.mark.parametrize(
    ("make", "status", "cause"),
    [
        (lambda: silent_flac(22_000, 32_000, rate=4_000), 413, "longer than 48 hours"),
        (lambda: silent_flac(5_000, 65_535, channels=8), 413, "4096 samples for each of its bytes"),
        (lambda: full_of_gaps(1_001), 413, "more than 1000 gaps"),
        (lambda: with_index_of(50_000_000, encoded("ipod", "aac", 48_000, 2)), 422, "its index"),
        (lambda: wav(noise(1, 33)), 422, "1 to 32 channels"),
        (lambda: silent_flac(30, 65_535, later_rate=1), 202, "cut off or damaged"),
        (lambda: flac_with_cover(8_000), 202, "dead for 2 s"),
    ],
    ids=["hours", "expansion", "gaps", "index", "channels", "rate", "cover"],
)
def test_a_small_file_cannot_become_a_huge_one(capped, make, status, cause):
    reply = capped.upload(make())
    assert reply.status_code == status and cause in reply.text


def test_a_dead_microphones_long_flac_is_within_the_limits_and_measuring_it_loses_nothing():
    with decoding(io.BytesIO(silent_flac(500, 4_096, channels=8)), PRESETS["mono"]) as decoder:
        assert seconds(decoder.pieces()) == 128 and not decoder.cut_off
    assert seconds(decoded(encoded("flac", "flac", 96_000, seconds=60))[0]) == 60


def send_damaged_copies(capped, good):
    statuses = {
        capped.upload(damaged(content, seed)).status_code for content in good for seed in range(COPIES)
    }
    assert {202, 422} <= statuses <= {200, 202, 413, 422}
    assert capped.upload(wav(noise(2))).status_code == 202


def test_damaged_copies_of_every_format_are_taken_or_refused(capped):
    send_damaged_copies(capped, [encoded(*form, seconds=1.5) for form in FORMATS])


def test_damaged_copies_of_real_devices_files_are_taken_or_refused(capped, shared_data):
    send_damaged_copies(
        capped, [path.read_bytes() for path in sorted((shared_data / "device-files").iterdir())]
    )


def test_a_file_past_the_largest_size_is_refused_before_it_is_sent(capped):
    http = capped.server.http
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=60) as connection:
        connection.sendall(
            f"POST {capped.home.api}/recordings HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: {http.headers['authorization']}\r\nContent-Length: {2**34 + 1}\r\n"
            "Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_upload_that_would_fill_the_disk_is_put_off(site, home, monkeypatch):
    room = site.store.settings.min_free_mb * 2**20 + 100_000
    monkeypatch.setattr(site.store.blobs, "free_bytes", lambda: room)
    reply = home.upload(wav(noise(10)))
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "300")
    assert home.upload(wav(noise(2))).status_code == 202


def test_an_upload_that_stalls_is_given_up(site, home, monkeypatch):
    monkeypatch.setattr("app.recordings.upload.MAX_STALL_S", 0.05)

    async def body():
        yield b"--x\r\n"
        await asyncio.Event().wait()

    headers = {
        "Authorization": site.http.headers["authorization"],
        "Content-Type": "multipart/form-data; boundary=x",
    }
    http = httpx.AsyncClient(transport=httpx.ASGITransport(site.app), base_url="http://testserver")
    assert (
        asyncio.run(http.post(f"{home.api}/recordings", content=body(), headers=headers)).status_code == 408
    )
