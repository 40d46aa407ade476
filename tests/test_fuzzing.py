"""Schemathesis on the API, as a home's manager who is also admin. FUZZ_EXAMPLES=50 adds the pages' routes.

It runs in this process, with no alert worker and no way to connect, so no drawn address is ever called.
"""

import os
import sqlite3
from contextlib import closing

import pytest
import requests
import schemathesis
from fastapi import FastAPI
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from app.main import API, PAGES
from worker.tasks.runner import run_next

IN_FULL = "FUZZ_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 2))  # of each operation that fit its schema, and that do not


def operations():
    described = FastAPI()
    for router in API:
        described.include_router(router, prefix="/api/v1")
    for router in PAGES if IN_FULL else []:
        described.include_router(router)
    found = [one.ok() for one in schemathesis.openapi.from_dict(described.openapi()).get_all_operations()]
    return sorted(found, key=lambda one: one.method == "delete" or one.path.endswith("/close"))


@pytest.fixture
def restore(site, named, monkeypatch):
    """Puts the rows back, since an operation may withdraw the consent or revoke the token."""
    assert not site.store.settings.tell_admin
    for name in ("socket.connect", "socket.sendto", "getaddrinfo"):
        monkeypatch.setattr(f"socket.{name}", lambda *_: pytest.fail("It tried to connect"))
    monkeypatch.setattr("app.timeline.service.OLD_DAY_WAIT_S", 0)
    with (
        closing(sqlite3.connect(site.store.folder / "homehum.db")) as live,
        closing(sqlite3.connect(":memory:")) as saved,
    ):
        live.execute("UPDATE home SET is_sample = 0")
        live.commit()
        live.backup(saved)
        yield lambda: saved.backup(live)


def test_no_request_gives_a_500(site, named, restore, cheap_passwords):
    real = {"home_id": named.id, "day": str(named.start.date())}
    faults, statuses = {}, []

    def send(label, request):
        try:
            statuses.append(site.http.request(**request).status_code)
        except Exception as error:  # the test client raises what would be a 500
            faults.setdefault((label, repr(error)[:200]), ascii(request)[:500])
        else:
            assert statuses[-1] < 500, request

    def fuzz(operation, mode):
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            derandomize=not IN_FULL,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode), st.integers(0, 9))
        def attempt(case, luck):
            if luck < 9:  # drawn ids lead nowhere, so most are replaced by those of real rows
                drawn = case.path_parameters or {}
                case.path_parameters = {name: real.get(name, 1 + luck % 3) for name in drawn}
            send(operation.label, as_request(case))

        try:
            attempt()
        except SkipTest, Unsatisfiable:  # nothing can break its schema
            assert mode.is_negative

    with site.http:
        for operation in operations():
            for mode in schemathesis.GenerationMode:
                fuzz(operation, mode)
            if operation.method != "get":
                while IN_FULL and run_next(site.store, "names"):
                    pass
                for page in ("", "/timeline", "/alerts", "/privacy") if IN_FULL else ():
                    send(f"{page} after {operation.label}", {"method": "GET", "url": named.pages + page})
                restore()
    print(f"{len(statuses)} requests, {sum(status < 400 for status in statuses)} accepted")
    assert not faults, "\n".join(f"{fault}\n    {request}" for fault, request in faults.items())
    assert sum(status < 400 for status in statuses) > len(statuses) / 5


def as_request(case):
    """Through `requests`, which is how Schemathesis itself writes a case."""
    prepared = requests.Request(**case.as_transport_kwargs("http://testserver")).prepare()
    headers = {name: value for name, value in prepared.headers.items() if name.lower() != "authorization"}
    return {"method": prepared.method, "url": prepared.url, "headers": headers, "content": prepared.body}
