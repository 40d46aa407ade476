"""One Celery worker. `homehum serve` and `homehum worker` call `run` in a new process for each."""

import os
import signal
import socket
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path

import celery.apps.worker
import celery.worker.consumer  # noqa: F401

from app.jobs import service as jobs
from app.logs import start_discreet_log
from app.outages import riding_out
from app.settings import Settings
from app.store import Store
from homehum.core.memory import keep_freed_memory
from worker.acoustics.codecs import load_codec
from worker.tasks import upkeep
from worker.tasks.alerting import Courier, keep_watch
from worker.tasks.runner import run_next

TURN_S = 2.0  # of jobs, before the worker looks at its other messages
ORPHAN_CHECK_S = 0.5
SPARE_IDLE_S = 60  # then a spare worker that holds a codec ends, and a new one without it takes its place
# A sweep must not wait for a codec, nor sound for a backup, nor an alert for any job at all.
LISTENS_TO = {"names": "names,sweep", "sound": "sound", "training": "training,chores", "alerts": "alerts"}
HEAVY = ("sound", "training")  # these yield the processor to pages, uploads, answers and alerts


def run(settings: Settings, queue: str, supervisor: int, is_spare: bool) -> None:
    with suppress(OSError):
        Path("/proc/self/comm").write_text(f"hum-{queue}")  # what `top` shows
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Celery prints a line for each signal
    os.environ["C_FORCE_ROOT"] = "1"
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    start_discreet_log()
    keep_freed_memory()
    if queue in HEAVY:
        os.nice(5)
    worked = threading.Event()
    threading.Thread(target=_stop_with, args=[supervisor], daemon=True).start()
    if is_spare:
        threading.Thread(target=_retire, args=[worked], daemon=True).start()
    _serve(Store(settings), queue, "spare" if is_spare else LISTENS_TO[queue], worked)


def _serve(store: Store, queue: str, listens_to: str, worked: threading.Event) -> None:
    @store.celery.task(name="homehum.work")
    @riding_out()
    def work(queue: str) -> None:
        worked.set()
        deadline, has_worked = time.monotonic() + TURN_S, False
        while run_next(store, queue):
            has_worked = True
            if time.monotonic() > deadline:
                return jobs.wake(store, queue)
        if has_worked and queue == "sound":  # a training may have been waiting for this sound
            with store.session() as db:
                jobs.wake_if_needed(db, "training")
        return None

    @store.celery.task(name="homehum.sweep")
    @riding_out()
    def sweep() -> None:
        with store.session() as db:
            upkeep.sweep(db)

    @store.celery.task(name="homehum.chores")
    @riding_out()
    def chores() -> None:
        upkeep.do_chores(store)

    courier = Courier(store)

    @store.celery.task(name="homehum.watch")
    @riding_out()
    def watch() -> None:
        keep_watch(store, courier)

    with courier:
        store.celery.Worker(
            hostname=f"{queue}{os.getpid()}@{socket.gethostname()}",
            queues=listens_to,
            pool_cls="solo",  # forking after OpenMP has started hangs the child
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            quiet=True,
        ).start()


def _stop_with(supervisor: int) -> None:
    while os.getppid() == supervisor:
        time.sleep(ORPHAN_CHECK_S)
    os.kill(os.getpid(), signal.SIGTERM)


def _retire(worked: threading.Event) -> None:
    while worked.wait(SPARE_IDLE_S) or not load_codec.cache_info().currsize:
        worked.clear()
    os.kill(os.getpid(), signal.SIGTERM)  # Celery first finishes any job that it holds
