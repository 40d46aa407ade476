"""What `homehum doctor` checks beyond the admin page: all that is slow, or about this very machine."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from http.client import HTTPException
from urllib.request import urlopen

import numpy as np
from sqlmodel import col, select

from app import clock
from app.admin import watch
from app.admin.checks import Finding, Level, examine, has_database
from app.errors import Refusal
from app.homes.models import Home, Source
from app.jobs import roster
from app.language import format_duration
from app.recordings.models import Recording
from app.recordings.stored_audio import pack, unpack
from app.settings import Settings
from app.store import Db, Store
from homehum.cli.service import UNIT
from homehum.core.arrays import Array, resolve_array
from homehum.core.recipes import DEFAULT_RECIPE, RECIPES
from homehum.core.sound import SEGMENT_MS, SEGMENT_SAMPLES
from worker.acoustics.clips import make_clip
from worker.acoustics.words import CodecUnavailable, Extractor

CLOCK_SLACK = clock.MINUTE
BUSY = 0.5  # of the cores' time for counting; uploads, naming and training need the rest
TRIALS = 3  # segments, of which the quickest counts, since the first loads code
WAIT_S = 10


def examination(store: Store) -> Iterator[Finding]:
    findings = examine(store)
    yield from findings
    if has_database(findings):
        with store.session() as db:
            yield _clock(db)
            yield from _speed(db)
    yield from (_boot(), _address(store.settings), _messages(store.settings), _heartbeat(store.settings))


def _clock(db: Db) -> Finding:
    advice = "Set the clock, and turn on network time: sudo timedatectl set-ntp true"
    newest = db.exec(select(Recording.received_at).order_by(col(Recording.id).desc()).limit(1)).first() or 0
    latest = max([newest, *(worker.seen_at for worker in roster.alive(db))])
    if (behind := latest - clock.now()) > CLOCK_SLACK:
        text = f"It is {format_duration(behind)} behind what is already stored."
        return Finding("Clock", text, Level.FAILING, advice)
    match _ask("timedatectl", "show", "--property=NTPSynchronized", "--value"):
        case "yes":
            return Finding("Clock", "It follows network time.")
        case "no":
            return Finding("Clock", "It does not follow network time.", Level.WARNING, advice)
    text = (
        f"It says {time.strftime('%Y-%m-%d %H:%M %Z')}. Without systemd, nothing says whether that is right."
    )
    return Finding("Clock", text, Level.WARNING, "See that this machine, or its host, follows network time.")


def _speed(db: Db) -> Iterator[Finding]:
    """Count a segment as each home would, and add up what all need if they listen day and night."""
    rows = db.exec(select(Home.recipe, Source.array).join(Source).where(~col(Home.is_sample)))
    sources = Counter((recipe, resolve_array(array)) for recipe, array in rows if array)
    costs = {}
    for recipe, array in sources or [(DEFAULT_RECIPE, resolve_array("sins"))]:
        try:
            costs[recipe, array] = _seconds_a_segment(db.store.settings, recipe, array)
        except CodecUnavailable as error:
            level = Level.FAILING if sources else Level.WARNING
            yield Finding("Model", f"The recipe {recipe} cannot run.", level, str(error))
            return
    yield Finding("Model", f"These recipes run: {', '.join(sorted({recipe for recipe, _ in costs}))}.")
    counters = Counter(worker.machine for worker in roster.alive(db) if worker.queue == "sound")
    cpus = os.cpu_count() or 1
    cores = sum(min(count, cpus) for count in counters.values()) or min(db.store.settings.sound_workers, cpus)
    shares = {kind: seconds * clock.SECOND / SEGMENT_MS / cores for kind, seconds in costs.items()}
    share = sum(shares[kind] * count for kind, count in sources.items())
    text = (
        f"Counting 10 s of sound takes up to {max(costs.values()) * 1000:.0f} ms. "
        f"Arrays: {sources.total()}, which take {share:.0%} of the counting cores ({cores})."
    )
    if share <= BUSY:
        yield Finding("Speed", text)
    else:
        advice = "Choose the light recipe, raise HOMEHUM_SOUND_WORKERS up to the cores, or add a machine."
        yield Finding("Speed", text, Level.FAILING if share >= 1 else Level.WARNING, advice)


def _seconds_a_segment(settings: Settings, recipe: str, array: Array) -> float:
    extractor = Extractor(RECIPES[recipe].stored_kinds, array, settings.model_folders)
    noise = np.random.default_rng(0).normal(0, 0.01, (len(array.microphones), SEGMENT_SAMPLES))
    stored, seconds = pack(noise.astype(np.float32)), []
    for _ in range(TRIALS):
        began = time.thread_time()  # which the running server does not disturb
        extractor.words(audio := unpack(stored))
        make_clip(audio)
        seconds.append(time.thread_time() - began)
    return min(seconds)


def _boot() -> Finding:
    if _ask("systemctl", "is-enabled", UNIT.name) == "enabled":
        return Finding("Service", "It starts at boot.")
    advice = "Run homehum service install, unless Docker or the like starts it."
    return Finding("Service", "systemd does not start homehum at boot.", Level.WARNING, advice)


def _address(settings: Settings) -> Finding:
    if not (url := settings.public_url):
        advice = "Set it to the address at which people reach homehum."
        return Finding(
            "Address", "HOMEHUM_PUBLIC_URL is not set, so alerts hold no link.", Level.WARNING, advice
        )
    try:
        with urlopen(f"{url}/healthz", timeout=WAIT_S) as reply:
            json.load(reply)["ok"]
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        advice = "Check that homehum and the proxy run, and the proxy's port, path and certificate."
        return Finding("Address", f"homehum does not answer at {url}: {error}", Level.WARNING, advice)
    if not url.startswith("https://"):
        advice = "Passwords and sound can be read on the way. Put Tailscale or Caddy in front of it."
        return Finding("Address", f"{url} answers, without HTTPS.", Level.WARNING, advice)
    return Finding("Address", f"{url} answers.")


def _messages(settings: Settings) -> Finding:
    advice = (
        "HOMEHUM_TELL_ADMIN takes a webhook, an Apprise URL or, with HOMEHUM_MAIL_URL, an e-mail address."
    )
    try:
        watch.check_address(settings)
    except Refusal as error:
        return Finding("Messages", str(error), Level.WARNING, advice)
    return Finding("Messages", "The admin is told of trouble. The Admin page can send a test.")


def _heartbeat(settings: Settings) -> Finding:
    """None is sent from here: it would tell the monitor that a dead server lives."""
    if settings.heartbeat_url:
        return Finding("Heartbeat", "It is set up. The Admin page shows when the monitor last received it.")
    advice = "Set HOMEHUM_HEARTBEAT_URL to the address that an outside monitor gives you."
    return Finding("Heartbeat", "Nobody is told when this server dies.", Level.WARNING, advice)


def _ask(*command: str) -> str:
    """What one of systemd's tools prints; nothing on a machine without it."""
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=WAIT_S).stdout.strip()
    except OSError, subprocess.TimeoutExpired:
        return ""
