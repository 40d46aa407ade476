"""Who agreed to listening, to what and when. A record is closed by a withdrawal and never rewritten."""

from collections.abc import Collection, Sequence

from sqlalchemy import bindparam
from sqlmodel import col, select

from app import clock
from app.accounts.models import Person
from app.errors import Conflict
from app.homes import service
from app.homes.models import Consent, Home
from app.intervals import Interval
from app.language import _
from app.store import Db

_RECORDS = (
    select(Consent.home_id, Consent.given_at, Consent.withdrawn_at)
    .where(col(Consent.home_id).in_(bindparam("homes")))
    .order_by(col(Consent.id))
)


def records_of(db: Db, home_id: int) -> Sequence[Consent]:
    mine = select(Consent).where(Consent.home_id == home_id).order_by(col(Consent.id))
    return db.exec(mine.execution_options(populate_existing=True)).all()


def current(db: Db, home_id: int) -> Consent | None:
    return next((row for row in records_of(db, home_id) if row.withdrawn_at is None), None)


def lapses(db: Db, home_ids: Collection[int]) -> dict[int, list[Interval]]:
    """For each home, the time from each withdrawal to the consent that followed it."""
    lapsed: dict[int, list[Interval]] = {home_id: [] for home_id in home_ids}
    for home_id, given_at, withdrawn_at in db.exec(_RECORDS, params={"homes": list(home_ids)}):
        if so_far := lapsed[home_id]:
            so_far[-1] = so_far[-1][0], given_at
        if withdrawn_at is not None:
            so_far.append((withdrawn_at, clock.FOREVER))
    return lapsed


def give(db: Db, home: Home, recorder: Person, given_by: str, for_self: bool | None) -> None:
    service.lock(db, home)
    if current(db, home.id):
        raise Conflict(_("Consent is already recorded for this home."))
    service.record_consent(db, home, recorder, given_by, for_self)
    db.commit()


def withdraw(db: Db, home: Home, person: Person) -> None:
    """Under the home's lock, so that an upload in progress is either in already or refused."""
    service.lock(db, home)
    if row := current(db, home.id):
        row.withdrawn_at, row.withdrawn_by = clock.now(), person.name
    db.commit()
