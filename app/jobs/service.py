"""Adding jobs, and the leases under which workers do them."""

import secrets
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

from sqlalchemy import ColumnElement, Update, bindparam, case, exists
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import aliased
from sqlmodel import and_, col, delete, func, or_, select, update
from sqlmodel.sql.expression import Select, SelectOfScalar

from app import clock
from app.homes.models import Home
from app.jobs.models import QUEUES, Job, Kind, Lane, State
from app.store import Db, Store
from app.tables import WIDE

LEASE = 20 * clock.SECOND  # a live worker renews it; after a crash the job waits this long at most
MAX_ATTEMPTS = 4
MAX_DEATHS = 12  # most are not the job's fault, but one that runs out of memory must not do so for ever
RETRY_DELAY = clock.SECOND  # times the attempts so far
PILE_SEGMENTS = 10  # more than wait by chance while one worker keeps up
BATCH_SEGMENTS = 30  # a codec counts these in seconds, so live sound never waits long behind an import

# The statements that run for every segment are built once: building one costs more than running it.
_NOW, _HOME = bindparam("now", type_=WIDE), bindparam("home", type_=WIDE)
_HOME_LOCK = select(Home.id).where(col(Home.id) == _HOME).with_for_update(key_share=True)
_SIZES = (
    select(Job.state, func.sum(Job.size))
    .where(col(Job.home_id) == _HOME, Job.lane < Lane.IDLE)
    .group_by(Job.state)
)
_COUNTING = (
    select(Job.id)
    .where(col(Job.home_id) == _HOME, Job.kind == Kind.COUNT, col(Job.problem).is_(None))
    .limit(1)
)
_FINISHING = delete(Job).where(col(Job.id) == bindparam("job"), col(Job.lease) == bindparam("holder"))
_FORGETTING = delete(Job).where(
    col(Job.home_id) == _HOME, col(Job.kind) == bindparam("kind"), col(Job.state) == State.FAILED
)


class LeaseLost(Exception):
    """The job was given to another worker or deleted, so this result must not be stored."""


class NotYet(Exception):
    """The job needs another's result, and is tried again soon."""


def wake(store: Store, queue: str) -> None:
    store.send("homehum.work", queue, queue)


def add(db: Db, home_id: int, kind: Kind, lane: Lane, size: int = 1, not_before: int = 0) -> Job:
    """Write a job in the transaction of its cause. A worker is woken once that commits.

    Homes share a lane's counting equally. A job's turn comes its own size after its home's last job or, for a
    home with nothing waiting, after the head of the lane. So it passes all but a batch of another's import.
    """
    job = Job(home_id=home_id, kind=kind, lane=lane, size=size, not_before=not_before)
    if kind == Kind.COUNT:
        turns = db.connection().execute(_turns(), {"home": home_id, "lane": lane, "now": clock.now()}).one()
        job.turn = max(turn or 0 for turn in turns) + size
    db.add(job)
    db.flush()
    _wake_after_commit(db, kind)
    return job


def ensure(db: Db, home_id: int, kind: Kind, lane: Lane, delay: int = 0) -> None:
    """See that a job of this kind starts after this moment, in this lane and after this delay, or sooner."""
    due = clock.now() + delay if delay else 0
    if not db.connection().execute(_promotion(kind, lane), {"home": home_id, "due": due}).rowcount:
        add(db, home_id, kind, lane, not_before=due)
    elif not delay:
        _wake_after_commit(db, kind)


def is_counting(db: Db, home_id: int) -> bool:
    """Whether more of this home's sound is about to be counted."""
    return db.connection().execute(_COUNTING, {"home": home_id}).first() is not None


def queue_last(db: Db, home_id: int, kind: Kind, lane: Lane) -> None:
    """As `ensure`, for a job that must come after everything that is queued now."""
    db.exec(delete(Job).where(_queued(home_id, kind)))
    add(db, home_id, kind, lane)


def claim(db: Db, queue: str) -> list[Job]:
    """Lease the next job of a queue, with as many small counting jobs as fit a batch."""
    while jobs := db.exec(_next(queue), params={"now": clock.now()}).all():
        first, lease = jobs[0], secrets.token_hex(8)
        batch = [first]
        # A job that has failed goes alone, so that it cannot take others down with it.
        if first.kind == Kind.COUNT and not first.problem:
            alike = [job for job in jobs if job.lane == first.lane and not job.problem]
            totals = accumulate(job.size for job in alike)
            batch += [job for job, total in zip(alike, totals, strict=True) if total <= BATCH_SEGMENTS]
        places = {job.id: (job.turn, job.id) for job in batch}
        db.expunge_all()
        wanted = {"ids": list(places), "now": clock.now(), "holder": lease, "until": clock.now() + LEASE}
        try:
            won = db.exec(_taking(queue), params=wanted).scalars().all()
        except IntegrityError:  # another worker has just started its twin
            db.rollback()
            continue
        db.commit()
        if won:
            return sorted(won, key=lambda job: places[job.id])
    return []


def renew(db: Db, lease: str | None, **values: float) -> None:
    db.exec(update(Job).where(col(Job.lease) == lease).values(lease_until=clock.now() + LEASE, **values))
    db.commit()


def finish(db: Db, job: Job) -> None:
    """Delete a job, in the transaction that stores its result."""
    if not db.store.is_sqlite:  # every writer locks the home first, so that no two wait for each other
        db.connection().execute(_HOME_LOCK, {"home": job.home_id})
    if not db.connection().execute(_FINISHING, {"job": job.id, "holder": job.lease}).rowcount:
        raise LeaseLost
    if job.kind != Kind.COUNT:  # this run has done what its failed forerunners were for
        db.connection().execute(_FORGETTING, {"home": job.home_id, "kind": job.kind})


def fail(db: Db, job: Job, problem: str) -> None:
    """Push a job back, or set it aside if it has failed too often."""
    attempts = job.attempts + 1
    state = State.FAILED if attempts >= MAX_ATTEMPTS else State.QUEUED
    _release(db, job, problem, RETRY_DELAY * attempts, state=state, attempts=attempts)


def postpone(db: Db, job: Job, problem: str, delay: int) -> None:
    """Push back a job that lacks something, through no fault of its own."""
    _release(db, job, problem, delay, state=State.QUEUED)


def take_up_expired(db: Db) -> None:
    for job in db.exec(select(Job).where(Job.state == State.RUNNING, Job.lease_until < clock.now())).all():
        state = State.FAILED if job.deaths + 1 >= MAX_DEATHS else State.QUEUED
        problem = "The worker stopped while it was doing this job."
        _release(db, job, problem, 0, state=state, deaths=job.deaths + 1)


def retry(db: Db, *which: ColumnElement[bool]) -> None:
    """Let jobs that were set aside or pushed back start now. The caller commits."""
    idle = update(Job).where(*which, col(Job.state) != State.RUNNING)
    db.exec(idle.values(state=State.QUEUED, attempts=0, deaths=0, not_before=0, problem=None))
    for queue in QUEUES:
        db.after_commit(partial(wake, db.store, queue))


def wake_if_needed(db: Db, queue: str) -> None:
    if db.connection().execute(_next(queue), {"now": clock.now()}).first():
        wake(db.store, queue)


def wake_spare_if_needed(db: Db) -> None:
    """A machine's further sound workers sleep until sound piles up, because each codec costs memory."""
    waiting = db.connection().execute(_next("sound"), {"now": clock.now()})
    if sum(job.size for job in waiting) >= PILE_SEGMENTS:
        db.store.send("homehum.work", "spare", "sound")


def unfinished(db: Db, home_id: int, *kinds: Kind) -> Sequence[Job]:
    mine = select(Job).where(Job.home_id == home_id, col(Job.kind).in_(kinds))
    return db.exec(mine.order_by(col(Job.id)).execution_options(populate_existing=True)).all()


def backlog(db: Db, home_id: int) -> tuple[int, int]:
    """How much of a home's work is pending, and how much was set aside."""
    by_state = dict(db.connection().execute(_SIZES, {"home": home_id}).all())
    failed = by_state.pop(State.FAILED, 0)
    return sum(by_state.values()), failed


@cache
def _turns() -> Select[Any]:
    """Those of the lane's head, and of the home's last job in it."""
    turns = select(Job.turn).where(
        Job.kind == Kind.COUNT, Job.state == State.QUEUED, col(Job.lane) == bindparam("lane")
    )
    head = turns.where(col(Job.not_before) <= _NOW).order_by(col(Job.turn))
    last = turns.where(col(Job.home_id) == _HOME).order_by(col(Job.turn).desc())
    return select(head.limit(1).scalar_subquery(), last.limit(1).scalar_subquery())


@cache
def _promotion(kind: Kind, lane: Lane) -> Update:
    sooner = case((col(Job.lane) > int(lane), int(lane)), else_=col(Job.lane))
    due = bindparam("due", type_=WIDE)
    start = case(
        (and_(col(Job.problem).is_(None), col(Job.not_before) > due), due), else_=col(Job.not_before)
    )
    return update(Job).where(_queued(_HOME, kind)).values(lane=sooner, not_before=start)


@cache
def _next(queue: str) -> SelectOfScalar[Job]:
    startable = select(Job).where(_can_start(queue)).order_by(col(Job.lane), col(Job.turn), col(Job.id))
    return startable.limit(BATCH_SEGMENTS if Kind.COUNT in QUEUES[queue] else 1)


@cache
def _taking(queue: str) -> Update:
    # The condition is repeated, because another worker may have read these jobs too.
    free = select(Job.id).where(col(Job.id).in_(bindparam("ids")), _can_start(queue))
    return (
        update(Job)
        .where(col(Job.id).in_(free.order_by(col(Job.id)).with_for_update(key_share=True).correlate(None)))
        .values(state=State.RUNNING, lease=bindparam("holder"), lease_until=bindparam("until"), progress=0.0)
        .returning(Job)
        .execution_options(synchronize_session=False)
    )


def _can_start(queue: str) -> ColumnElement[bool]:
    """Only counts run side by side in a home, and a training waits for the sound that came before it."""
    other = aliased(Job)
    twin = exists().where(
        col(other.home_id) == Job.home_id, col(other.kind) == Job.kind, col(other.state) == State.RUNNING
    )
    earlier_sound = exists().where(
        col(other.home_id) == Job.home_id,
        col(other.kind) == Kind.COUNT,
        col(other.state) != State.FAILED,
        col(other.id) < Job.id,
    )
    return and_(
        col(Job.kind).in_(QUEUES[queue]),
        col(Job.state) == State.QUEUED,
        col(Job.not_before) <= _NOW,
        or_(col(Job.kind) == Kind.COUNT, ~twin),
        or_(col(Job.kind) != Kind.TRAIN, ~earlier_sound),
    )


def _wake_after_commit(db: Db, kind: Kind) -> None:
    queue = next(name for name, kinds in QUEUES.items() if kind in kinds)
    db.after_commit(partial(wake, db.store, queue))


def _queued(home_id: int | ColumnElement[int], kind: Kind) -> ColumnElement[bool]:
    return and_(col(Job.home_id) == home_id, col(Job.kind) == kind, col(Job.state) == State.QUEUED)


def _held(job: Job) -> ColumnElement[bool]:
    return and_(col(Job.id) == job.id, col(Job.lease) == job.lease)


def _release(db: Db, job: Job, problem: str, delay: int, **values: object) -> None:
    db.exec(
        update(Job)
        .where(_held(job))
        .values(lease=None, problem=problem, not_before=clock.now() + delay, **values)
    )
    db.commit()
