"""The facts of a home's days.

The worker stores them beside each day's spans, with a fingerprint of all else that they depend on.
A reader works out afresh any day whose fingerprint no longer fits, so it never waits and never writes.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, select
from sqlmodel import col, update

from app import clock
from app.homes import service as homes
from app.homes.models import Home, Pause
from app.inquiry.models import Activity, Answer
from app.routine.facts import DayFacts, day_facts
from app.store import Db
from app.timeline.models import Day
from app.timeline.service import stored_timeline

VERSION = 1  # of the rules in `facts`; raising it sets aside what is stored
BATCH = 14  # days that are worked out together, and stored under one lock

_FACTS = TypeAdapter(DayFacts)
_DESCRIBED = Activity.id, Activity.kind, Activity.passive, Activity.merged_into, Activity.deleted
_ACTIVITIES = (
    select(col(Activity.home_id), *map(col, _DESCRIBED))
    .where(col(Activity.home_id).in_(bindparam("homes")))
    .order_by(col(Activity.id))
)
_CORRECTIONS = select(col(Answer.home_id), col(Answer.start), col(Answer.end), col(Answer.id)).where(
    col(Answer.home_id).in_(bindparam("homes")), col(Answer.question_id).is_(None), ~col(Answer.undone)
)
# A scheduled pause is left out: it is known ahead, so its time never holds sound.
_PAUSES = select(col(Pause.home_id), col(Pause.start), col(Pause.end)).where(
    col(Pause.home_id).in_(bindparam("homes"))
)


def history(db: Db, home: Home, first: date, last: date) -> list[DayFacts]:
    """The facts of every day from the first to the last, heard or not."""
    known = {facts.day: facts for facts in recorded(db, [home], first, last)[home.id]}
    days = (first + timedelta(days=number) for number in range((last - first).days + 1))
    return [known.get(day) or day_facts([], day, home.zone) for day in days]


def recorded(db: Db, some: Sequence[Home], first: date, last: date) -> dict[int, list[DayFacts]]:
    """The facts of the days that have any sound, in order, by home. Many homes take no more queries."""
    fingerprint = _fingerprints(db, some)
    stored = select(col(Day.home_id), col(Day.day), col(Day.fingerprint), col(Day.facts)).where(
        col(Day.home_id).in_(bindparam("homes")), col(Day.day).between(first, last)
    )
    rows = _by_home(db, stored.order_by(col(Day.day)), some)
    result = {}
    for home in some:
        stale = [day for day, mark, _facts in rows[home.id] if mark != fingerprint(home, day)]
        fresh = _work_out(db, home, stale)
        result[home.id] = [
            fresh.get(day) or _FACTS.validate_json(facts) for day, _mark, facts in rows[home.id]
        ]
    return result


def store_facts(db: Db, home: Home) -> bool:
    """Store the newest of the facts that are out of date. True if there are more."""
    if not _stale_days(db, home):
        return False
    homes.lock(db, home)
    stale = _stale_days(db, home)
    for day, facts in _work_out(db, home, list(stale)[-BATCH:]).items():
        db.exec(
            update(Day)
            .where(col(Day.home_id) == home.id, col(Day.day) == day)
            .values(facts=_FACTS.dump_json(facts), fingerprint=stale[day])
        )
    db.commit()
    return len(stale) > BATCH


def _stale_days(db: Db, home: Home) -> dict[date, str]:
    """In order, each with the fingerprint that it should have."""
    fingerprint = _fingerprints(db, [home])
    stored = select(col(Day.day), col(Day.fingerprint)).where(col(Day.home_id) == home.id)
    rows = db.connection().execute(stored.order_by(col(Day.day))).all()
    return {day: right for day, mark in rows if mark != (right := fingerprint(home, day))}


def _work_out(db: Db, home: Home, days: list[date]) -> dict[date, DayFacts]:
    result: dict[date, DayFacts] = {}
    for _batch, its in groupby(days, lambda day: day.toordinal() // BATCH):
        batch = list(its)
        window = clock.day_bounds(batch[0], home.zone)[0], clock.day_bounds(batch[-1], home.zone)[1]
        spans = stored_timeline(db, home, *window)
        result |= {day: day_facts(spans, day, home.zone) for day in batch}
    return result


def _fingerprints(db: Db, some: Sequence[Home]) -> Callable[[Home, date], str]:
    """A day's facts depend on its home's activities, and on the corrections and pauses that touch it."""
    activities, corrections, pauses = (
        _by_home(db, query, some) for query in (_ACTIVITIES, _CORRECTIONS, _PAUSES)
    )
    common = {home.id: _digest((VERSION, home.timezone, activities[home.id])) for home in some}
    touching = defaultdict(list)
    horizon = clock.now() + clock.DAY  # no sound lies beyond it, and a pause may have no end
    for home in some:
        for row in sorted(corrections[home.id] + pauses[home.id]):
            if row[0] < (end := min(row[1], horizon)):
                for day in clock.days_between(row[0], end, home.zone):
                    touching[home.id, day].append(row)
    return lambda home, day: (
        common[home.id] + (_digest(rows) if (rows := touching.get((home.id, day))) else "")
    )


def _by_home(db: Db, query: Any, some: Sequence[Home]) -> dict[int, list[tuple[Any, ...]]]:
    """The rest of each row, by its first column."""
    rows = defaultdict(list)
    for row in db.connection().execute(query, {"homes": [home.id for home in some]}).all():
        rows[row[0]].append(row[1:])
    return rows


def _digest(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()
