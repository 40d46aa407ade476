"""From a home's model and answers to its labeller and its next questions."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NoReturn

import numpy as np
from sqlmodel import col, delete, select

from app import clock
from app.homes import service as homes
from app.homes.models import Home
from app.inquiry.models import Example, Question, QuestionState
from app.inquiry.questions import examples_of, open_questions
from app.jobs import service as jobs
from app.jobs.models import Kind, Lane
from app.outages import is_outage, one_line
from app.recordings.liveness import Liveness
from app.recordings.models import Segment
from app.sensors.stretches import reported
from app.store import Db, Store
from app.training.models import labeller_key
from app.training.service import current_model
from homehum.core.sound import SEGMENT_MS, cell_of
from worker.discovery.corpus import Statement
from worker.discovery.labeller import Labeller, teach
from worker.discovery.model import Model
from worker.discovery.questions import propose
from worker.tasks.loading import around, load_heard, load_statements

PREPARED = 3  # questions; enough for two people who answer at once, faster than the worker follows
CONTEXT = 30  # cells on either side of something said, which help to learn from it
QUARTER = 15 * clock.MINUTE  # every time zone's hours begin on one

log = logging.getLogger(__name__)


def labeller_of(db: Db, home: Home) -> Labeller | None:
    """The labeller of the home's revision, taught now if need be. None before the first training."""
    revision, trained = home.revision, current_model(db, home.id)
    is_taught = trained and home.taught_revision == revision
    labeller = _unless_damaged(_stored_labeller, db.store, home.id, revision) if is_taught else None
    if labeller:
        return labeller
    if trained:
        model = load_model(db.store, trained.key) or _wait_for_training(db, home)
        statements = load_statements(db, home.id)
        labeller = teach_from(db, home, model, statements)
        db.store.blobs.put(labeller_key(home.id), labeller.to_bytes())
        _prepare_questions(db, home, model, labeller, statements)
    home.taught_revision = revision
    db.commit()
    return labeller


def teach_from(db: Db, home: Home, model: Model, statements: Sequence[Statement]) -> Labeller:
    spoken_of = np.concatenate([model.cells[:0], *(statement.cells for statement in statements)])
    recent = load_heard(db, home.id, around(np.setdiff1d(spoken_of, model.cells), CONTEXT))
    return teach(model, statements, recent.corpus)


def load_model(store: Store, key: str) -> Model | None:
    """None where its file is lost or damaged."""
    return _unless_damaged(_stored_model, store, key)


def _unless_damaged[T](load: Callable[..., T], *arguments: object) -> T | None:
    try:
        return load(*arguments)
    except Exception as error:  # whatever is wrong with the file, it can be made again from the rows
        if is_outage(error) or isinstance(error, MemoryError):
            raise
        log.warning("A stored model or labeller cannot be read, and is made again. %s", one_line(error))
        return None


def _wait_for_training(db: Db, home: Home) -> NoReturn:
    """The timeline keeps its names meanwhile, and new sound shows as processing."""
    if not jobs.unfinished(db, home.id, Kind.TRAIN):
        jobs.add(db, home.id, Kind.TRAIN, Lane.LIVE)
        db.commit()
    raise jobs.NotYet("The home's model cannot be read, so a new one is being trained.")


@lru_cache(maxsize=2)  # tens of megabytes each, and needed only while someone is answering
def _stored_model(store: Store, key: str) -> Model:
    return Model.from_bytes(store.blobs.get(key))


def _stored_labeller(store: Store, home_id: int, revision: int) -> Labeller:
    held = _held_labeller(store, home_id)
    if revision not in held:
        held.clear()
        held[revision] = Labeller.from_bytes(store.blobs.get(labeller_key(home_id)))
    return held[revision]


@lru_cache(maxsize=128)  # about a megabyte each; live homes take turns, so a cache of fewer never hits
def _held_labeller(_store: Store, _home_id: int) -> dict[int, Labeller]:
    """The last that was read, by its revision."""
    return {}


def _prepare_questions(
    db: Db, home: Home, model: Model, labeller: Labeller, statements: Sequence[Statement]
) -> None:
    with_clips = select(Segment.id).where(Segment.home_id == home.id, col(Segment.clip_until).is_not(None))
    clips = {cell_of(start, end): (number, start, end) for number, start, end in _worst_first(db, home)}
    quarters, quarter_of = np.unique(model.cells * SEGMENT_MS // QUARTER, return_inverse=True)
    hours = np.array(
        [clock.to_local(quarter * QUARTER, home.zone).hour for quarter in quarters.tolist()], np.int64
    )
    has_sensors = bool(reported(db, home.id))
    while True:
        shown = _shown(db, home)
        proposals = propose(
            model,
            labeller,
            statements,
            hearable=np.array(sorted(clips), np.int64),
            showable=model.heard_cells[model.soundless] if has_sensors else None,
            hours=hours[quarter_of],
            taken=[
                np.array([cell_of(one.start, one.end) for one in examples_of(db, question)])
                for question in shown
            ],
            count=PREPARED,
        )
        homes.lock(db, home)
        if {question.id for question in _shown(db, home)} <= {question.id for question in shown}:
            break
        db.commit()  # someone took a question meanwhile, and must not be asked about its sound twice
    db.exec(
        delete(Question).where(col(Question.home_id) == home.id, col(Question.state) == QuestionState.READY)
    )
    for proposal in proposals:
        examples = [
            (None, cell * SEGMENT_MS, (cell + 1) * SEGMENT_MS) if proposal.soundless else clips[cell]
            for cell in proposal.cells.tolist()
        ]
        needed = {number for number, _start, _end in examples if number}
        if set(db.exec(with_clips.where(col(Segment.id).in_(needed)))) == needed:
            question = Question(home_id=home.id, hours=proposal.hours.tolist(), again=bool(proposal.again))
            db.add(question)
            db.flush()
            db.add_all(
                Example(question_id=question.id, segment_id=number, start=a, end=b)
                for number, a, b in examples
            )


def _worst_first(db: Db, home: Home) -> list[tuple[int, int, int]]:
    """The segments that have a clip. The best of a cell is whole, and from the room where it was loudest."""
    floors = {source.id: Liveness(source.floors).usual_floor for source in homes.sources_of(db, home)}
    columns = Segment.id, Segment.start, Segment.end, Segment.source_id, Segment.level_db
    with_clips = select(*columns).where(Segment.home_id == home.id, col(Segment.clip_until).is_not(None))  # type: ignore[call-overload]
    rows = sorted(db.exec(with_clips), key=lambda row: (row[2] - row[1], row[4] - floors.get(row[3], 0)))
    return [row[:3] for row in rows]


def _shown(db: Db, home: Home) -> list[Question]:
    return [question for question in open_questions(db, home) if question.state == QuestionState.SHOWN]
