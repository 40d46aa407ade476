"""Taking in one recording: whole or not at all, scrambled, and counted once."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from sqlmodel import col, insert, select, update

from app import clock
from app.accounts.models import Person
from app.errors import Busy, Refusal, Unavailable
from app.homes import service as homes
from app.homes.models import Home, Source
from app.homes.pauses import pauses_within
from app.intervals import Interval, length, subtract, union
from app.jobs import service as jobs
from app.jobs.models import Kind, Lane
from app.language import N_, _, format_duration
from app.recordings.decode import PER_MS, decoding
from app.recordings.liveness import Liveness
from app.recordings.models import LIVE_WITHIN, Recording, Segment, SegmentState, audio_key, overlapping
from app.recordings.start_time import check_not_ahead, start_time
from app.recordings.stored_audio import pack
from app.store import Db, Store
from homehum.core.arrays import resolve_array
from homehum.core.scramble import scramble
from homehum.core.sound import Audio

MIN_LENGTH = 990  # ms: one second, less what resampling may round away
MAX_BACKLOG = 8_640  # segments of one home, 11 GB with four channels; a recording that has begun may pass it
LOOK_AHEAD = clock.HOUR  # of what is already known, read with one query
MAX_FILE_NAME = 200  # characters that are kept


@dataclass
class Receipt:
    """What became of a recording's time, in milliseconds."""

    start: int
    end: int
    id: int | None = None  # None where nothing in it was new
    kept: int = 0
    repeated: int = 0
    paused: int = 0
    dead: int = 0
    cut_off: bool = False

    @property
    def note(self) -> str:
        parts = (
            (self.kept, N_("Kept %(time)s of sound.")),
            (self.repeated, N_("Dropped %(time)s that homehum already has.")),
            (self.paused, N_("Threw away %(time)s from while listening was paused.")),
            (self.dead, N_("The microphone was dead for %(time)s, which shows as not listening.")),
            (self.cut_off, N_("The file is cut off or damaged; all that could be read was used.")),
        )
        return " ".join(_(message, time=format_duration(ms)) for ms, message in parts if ms)


def check_room(db: Db, home: Home) -> None:
    """Refuse before the first byte is read, where the recording could not be taken anyway."""
    homes.require_consent(db, home)
    check_disk(db.store)
    if jobs.backlog(db, home.id)[0] >= MAX_BACKLOG:
        raise Busy(_("This home has a day of sound waiting to be analysed. Send more in a minute."), 60)
    db.commit()  # gives back the connection, which a slow upload must not hold


def take_file(
    db: Db,
    home: Home,
    source: Source,
    file: BinaryIO,
    name: str,
    started_at: str = "",
    person: Person | None = None,
    is_scrambled: bool = False,
) -> Receipt:
    """Sound that is scrambled already is a recorder's, and joins the recording of its hour."""
    while True:
        with decoding(file, resolve_array(source.array)) as decoder:
            pieces = decoder.pieces()
            opening = list(islice(pieces, 2))
            _check_length(opening)  # first, so that nobody hunts for the start time of a useless file
            start = start_time(started_at, name, decoder.metadata, home.zone)
            try:
                with Intake(db, home, source, start, is_scrambled) as intake:
                    intake.add(chain(opening, pieces))
                    return intake.commit(name, person, decoder.cut_off)
            except Overtaken:
                continue


class Overtaken(Exception):
    """Another upload or a pause took some of this time while the file was being read."""


class _Known(NamedTuple):
    until: int
    paused: list[Interval]
    live: list[Interval]
    dead: list[Interval]


class Intake:
    """Stores scrambled audio as it comes, and rows only at the end. Leaving uncommitted takes it all back."""

    def __init__(self, db: Db, home: Home, source: Source, start: int, is_scrambled: bool = False) -> None:
        self._db, self._home, self._source, self._is_scrambled = db, home, source, is_scrambled
        self._home_id = home.id  # after a rollback the row may be gone, or the database
        self._receipt = Receipt(start, start)
        self._liveness = Liveness(source.floors)
        self._known = _Known(start, [], [], [])
        self._live: list[dict[str, Any]] = []
        self._dead: list[dict[str, Any]] = []
        self._may_be_stored = False

    def __enter__(self) -> Intake:
        return self

    def __exit__(self, *_error: object) -> None:
        if not self._may_be_stored:
            keys = [audio_key(self._home_id, row["file"]) for row in self._live]
            self._db.rollback()
            self._db.store.blobs.delete(*keys)

    def add(self, pieces: Iterable[tuple[int, Audio]]) -> None:
        """Pieces of at most 10 s, in order, each with its offset in milliseconds."""
        receipt = self._receipt
        for offset, audio in pieces:
            start = receipt.start + offset
            end = receipt.end = start + audio.shape[1] // PER_MS
            check_not_ahead(end, self._home.zone)
            if end > self._known.until:
                self._known = self._look_up(start, start + LOOK_AHEAD)
            heard = subtract([(start, end)], self._known.paused)
            if self._is_scrambled and heard != [(start, end)]:
                heard = []  # the scrambler has moved paused sound into the rest
            new = subtract(heard, self._known.live)
            receipt.paused += end - start - length(heard)
            receipt.repeated += length(heard) - length(new)
            for a, b in new:
                self._keep(a, b, audio[:, (a - start) * PER_MS : (b - start) * PER_MS])

    def commit(self, name: str, person: Person | None, cut_off: bool = False) -> Receipt:
        db, home, receipt = self._db, self._home, self._receipt
        receipt.cut_off = cut_off
        if not self._live and not self._dead:
            return receipt
        homes.lock(db, home)
        homes.require_consent(db, home)
        known = self._look_up(receipt.start, receipt.end)
        for rows, taken in ((self._live, known.live), (self._dead, known.dead)):
            mine = union((row["start"], row["end"]) for row in rows)
            if subtract(mine, known.paused + taken) != mine:
                raise Overtaken
        recording, now = self._recording(name, person), clock.now()
        lane = Lane.LIVE if now - receipt.start <= LIVE_WITHIN else Lane.BULK
        for first in range(0, len(self._live), jobs.BATCH_SEGMENTS):
            batch = self._live[first : first + jobs.BATCH_SEGMENTS]
            job = jobs.add(db, home.id, Kind.COUNT, lane, len(batch))
            for row in batch:
                row["job_id"] = job.id
        owners = {"home_id": home.id, "source_id": self._source.id, "recording_id": recording.id}
        arrival = {"received_at": now if self._is_scrambled else None}
        db.exec(insert(Segment), params=[row | owners | arrival for row in self._live + self._dead])
        db.exec(update(Source).where(col(Source.id) == self._source.id).values(floors=self._liveness.floors))
        home.segments += len(self._live)
        db.flush()
        self._may_be_stored = True  # a commit whose reply is lost may stand, and its rows need their audio
        db.commit()
        receipt.id = recording.id
        return receipt

    def _recording(self, name: str, person: Person | None) -> Recording:
        receipt, hour, recording = self._receipt, None, None
        if self._is_scrambled:
            local = clock.to_local(receipt.start, self._home.zone)
            hour = clock.to_ms(local.replace(minute=0, second=0, microsecond=0))
            its = select(Recording).where(Recording.source_id == self._source.id, Recording.hour == hour)
            recording = self._db.exec(its).first()
        recording = recording or Recording(
            home_id=self._home.id,
            source_id=self._source.id,
            name="" if self._is_scrambled else "".join(filter(str.isprintable, name))[-MAX_FILE_NAME:],
            start=receipt.start,
            end=receipt.end,
            kept_ms=0,
            dead_ms=0,
            person_id=person.id if person else None,
            hour=hour,
        )
        recording.start, recording.end = min(recording.start, receipt.start), max(recording.end, receipt.end)
        recording.kept_ms += receipt.kept
        recording.dead_ms += receipt.dead
        recording.cut_off |= receipt.cut_off
        self._db.add(recording)
        self._db.flush()
        return recording

    def _keep(self, start: int, end: int, audio: Audio) -> None:
        level, is_dead = self._liveness.judge(audio)
        row = {"start": start, "end": end, "level_db": level}
        if is_dead:
            new = subtract([(start, end)], self._known.dead)
            self._dead += [row | {"start": a, "end": b, "state": SegmentState.DEAD} for a, b in new]
            self._receipt.dead += length(new)
            self._receipt.repeated += end - start - length(new)
            return
        check_disk(self._db.store)
        file = uuid.uuid4().hex
        self._live.append(row | {"state": SegmentState.WAITING, "file": file})
        scrambled = audio if self._is_scrambled else scramble(audio)
        self._db.store.blobs.put(audio_key(self._home.id, file), pack(scrambled))
        self._receipt.kept += end - start

    def _look_up(self, start: int, end: int) -> _Known:
        mine = Segment.source_id == self._source.id, overlapping(self._home.id, start, end)
        rows = self._db.exec(select(Segment.start, Segment.end, Segment.state).where(*mine)).all()
        return _Known(
            end,
            pauses_within(self._db, self._home.id, start, end),
            union((a, b) for a, b, state in rows if state != SegmentState.DEAD),
            union((a, b) for a, b, state in rows if state == SegmentState.DEAD),
        )


def _check_length(opening: list[tuple[int, Audio]]) -> None:
    if not opening:
        raise Refusal(_("The file is empty: it has a header but no samples."))
    ms = opening[-1][0] + opening[-1][1].shape[1] / PER_MS
    if ms < MIN_LENGTH:
        raise Refusal(
            _("The recording is too short: %(seconds).2f s, where 1 s is the least.", seconds=ms / 1000)
        )


def check_disk(store: Store, coming: int = 0) -> None:
    if store.blobs.free_bytes() - coming < store.settings.min_free_mb * 2**20:
        raise Unavailable(_("The server's disk is nearly full, so nothing was taken."), 300)
