"""Time in which listening is off: paused by hand, paused on a schedule, or without consent."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam
from sqlmodel import col, select, update

from app import clock
from app.accounts.models import Person
from app.errors import Conflict, Refusal, found
from app.homes import consent, service
from app.homes.models import Home, Pause, PauseSchedule
from app.intervals import Interval, union
from app.language import _
from app.store import Db
from app.tables import WIDE

MORNING = time(7)  # local; where a pause "until morning" ends
EVERY_DAY = range(7)
MAX_SCHEDULES = 20  # of one home at a time
HORIZON = 401 * clock.DAY  # schedules have no end, so they are unrolled just past the longest timeline
LOOK_AHEAD = 8 * clock.DAY  # weekly pauses that leave no gap in this long never leave one

# Every upload and nearly every page runs these, and building one costs more than running it.
_HOMES, _START, _END = (bindparam(name, type_=WIDE) for name in ("homes", "start", "end"))
_BY_HAND = select(Pause.home_id, Pause.start, Pause.end).where(
    col(Pause.home_id).in_(_HOMES), col(Pause.start) < _END, col(Pause.end) > _START
)
_IN_FORCE = (
    select(PauseSchedule, Home.timezone)
    .join(Home)
    .where(col(PauseSchedule.home_id).in_(_HOMES))
    .where(col(PauseSchedule.since) < _END, col(PauseSchedule.until) > _START)
    .execution_options(populate_existing=True)
)


def pauses_within(db: Db, home_id: int, start: int, end: int) -> list[tuple[int, int]]:
    """The paused intervals that touch this one, by their start. They may overlap."""
    return pauses_by_home(db, [home_id], start, end)[home_id]


def pauses_by_home(db: Db, home_ids: Collection[int], start: int, end: int) -> dict[int, list[Interval]]:
    """As `pauses_within`, in three queries for any number of homes."""
    paused = consent.lapses(db, home_ids)
    given = {"homes": list(home_ids), "start": start, "end": end}
    for home_id, a, b in db.exec(_BY_HAND, params=given):
        paused[home_id].append((a, b))
    for schedule, timezone in db.exec(_IN_FORCE, params=given):
        paused[schedule.home_id] += _occurrences(schedule, ZoneInfo(timezone), start, end)
    return {
        home_id: sorted((a, b) for a, b in intervals if a < b and a < end and b > start)
        for home_id, intervals in paused.items()
    }


def paused_until(db: Db, home: Home) -> int | None:
    return paused_until_by_home(db, [home.id])[home.id]


def paused_until_by_home(db: Db, home_ids: Collection[int]) -> dict[int, int | None]:
    """When listening comes on again, after all the pauses that follow one another from now."""
    now = clock.now()
    return {
        home_id: union(ahead)[0][1] if ahead and ahead[0][0] <= now else None
        for home_id, ahead in pauses_by_home(db, home_ids, now, now + LOOK_AHEAD).items()
    }


def next_morning(home: Home) -> int:
    now = clock.to_local(clock.now(), home.zone)
    day = now.date() + timedelta(days=now.time() >= MORNING)
    return clock.to_ms(datetime.combine(day, MORNING, home.zone))


def pause(db: Db, home: Home, person: Person, until: int = clock.FOREVER) -> Pause:
    """Switch listening off from now on. This replaces a pause by hand that is going on."""
    service.lock(db, home)
    now = clock.now()
    if until <= now:
        raise Refusal(_("A pause must end in the future."))
    _end_current(db, home, now)
    row = Pause(home_id=home.id, start=now, end=until, person_id=person.id)
    db.add(row)
    db.commit()
    return row


def resume(db: Db, home: Home) -> None:
    """Switch listening on now. A scheduled pause that this cuts short comes again at its next time."""
    service.lock(db, home)
    if not consent.current(db, home.id):
        raise Conflict(_("Consent was withdrawn. Listening starts again only when it is given anew."))
    now = clock.now()
    _end_current(db, home, now)
    for schedule in schedules_of(db, home):
        if ends := [b for a, b in _occurrences(schedule, home.zone, now, now + 1) if a <= now < b]:
            db.add(PauseSchedule(**schedule.model_dump(exclude={"id", "since"}), since=max(ends)))
            schedule.until = now
    db.commit()


def schedules_of(db: Db, home: Home) -> Sequence[PauseSchedule]:
    """Those that have not been ended."""
    mine = select(PauseSchedule).where(PauseSchedule.home_id == home.id, PauseSchedule.until == clock.FOREVER)
    return db.exec(mine.order_by(col(PauseSchedule.begins), col(PauseSchedule.ends))).all()


def add_schedule(
    db: Db, home: Home, person: Person, begins: time, ends: time, weekdays: Collection[int] = EVERY_DAY
) -> PauseSchedule:
    """It holds from now on. Adding the same schedule again changes nothing."""
    if begins.tzinfo or ends.tzinfo:
        raise Refusal(_("Give the times without an offset: they follow the home's own clock."))
    begins, ends = (time(wall.hour, wall.minute) for wall in (begins, ends))
    days = sorted(set(weekdays))
    if begins == ends:
        raise Refusal(_("The pause must end at another time than it begins."))
    if not days or not set(days) <= set(EVERY_DAY):
        raise Refusal(_("Choose at least one day of the week."))
    service.lock(db, home)
    others = schedules_of(db, home)
    row = next((one for one in others if (one.begins, one.ends, one.weekdays) == (begins, ends, days)), None)
    if row is None:
        if len(others) >= MAX_SCHEDULES:
            raise Refusal(_("A home can have %(limit)d regular pauses. Remove one.", limit=MAX_SCHEDULES))
        row = PauseSchedule(home_id=home.id, weekdays=days, begins=begins, ends=ends, person_id=person.id)
        db.add(row)
    db.commit()
    return row


def end_schedule(db: Db, home: Home, schedule_id: int) -> None:
    service.lock(db, home)
    found(next((row for row in schedules_of(db, home) if row.id == schedule_id), None)).until = clock.now()
    db.commit()


def _occurrences(schedule: PauseSchedule, zone: tzinfo, start: int, end: int) -> Iterator[Interval]:
    """All that touch the interval, and some beside it. Outside the schedule's life they are empty."""
    first = max(start, schedule.since)
    last = min(end, schedule.until, max(first, clock.now()) + HORIZON)
    for day in clock.days_between(first - 2 * clock.DAY, last + clock.DAY, zone):
        if day.weekday() in schedule.weekdays:
            last_day = day + timedelta(days=schedule.ends < schedule.begins)
            # Where a clock change skips or repeats a time, the pause takes the longer reading.
            yield (
                max(min(_readings(day, schedule.begins, zone)), schedule.since),
                min(max(_readings(last_day, schedule.ends, zone)), schedule.until),
            )


def _readings(day: date, wall: time, zone: tzinfo) -> list[int]:
    return [clock.to_ms(datetime.combine(day, wall.replace(fold=fold), zone)) for fold in (0, 1)]


def _end_current(db: Db, home: Home, now: int) -> None:
    going_on = col(Pause.home_id) == home.id, col(Pause.start) <= now, col(Pause.end) > now
    db.exec(update(Pause).where(*going_on).values(end=now))
