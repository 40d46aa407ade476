"""Backups that somebody asks for, and those that homehum keeps: on a schedule, and before an upgrade."""

import logging
import re
import zlib
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile

from sqlmodel import col, delete, select

from app import clock
from app.backups import bundle
from app.backups.models import Backup, Erasure
from app.databases import FILE
from app.errors import Conflict
from app.folder import Folder, written_whole
from app.homes.models import Home
from app.jobs import chores
from app.migrate import migrate
from app.store import Db, Store
lazy from app.bucket import Bucket

CHORE = "backups"
LOOK_EVERY = clock.MINUTE  # so this is how soon an erased home begins to leave the backups
FIRST_AFTER = 30 * clock.MINUTE  # of the first home; before that there is little to lose
COPIES = 3  # of the database's size, that a backup takes at most while it is made: rows, file and kept file
_NAME = "homehum-%Y%m%d-%H%M%SZ"
_OURS = re.compile(r"(homehum-\d{8}-\d{6}Z)(-before-upgrade)?\.zip")  # the folder may hold other files
_HALF_WRITTEN = re.compile(r"[0-9a-f]{32}\.part")

log = logging.getLogger(__name__)


def back_up(db: Db, file: Path) -> Backup:
    began = clock.now()
    _check_room(db.store, copies=1)
    with written_whole(file) as target:
        bundle.write(db.store, target, all_clips=True)
    return _record(db, Backup(made_at=began, size=file.stat().st_size, is_kept=False))


def last_backup(db: Db) -> Backup | None:
    return db.exec(select(Backup).order_by(col(Backup.made_at).desc()).limit(1)).first()


def problem(db: Db) -> str | None:
    """Why the kept backups are not up to date."""
    return chores.problem_of(db, CHORE)


def upgrade(store: Store) -> None:
    """Migrate. Where there is anything to migrate, not without a backup."""
    if not store.is_sqlite and (store.folder / FILE).exists():
        raise Conflict(
            f"{store.folder} has a SQLite database of its own, and HOMEHUM_DATABASE_URL is set. "
            "To move to PostgreSQL, back it up without that setting, and restore into another folder."
        )
    made: list[Backup] = []
    migrate(store.engine, before=lambda: made.append(Shelf(store).add("-before-upgrade")))
    for backup in made:
        with store.session() as db:
            _record(db, backup)


def keep_up(db: Db) -> int:
    """Take erased homes out of the kept backups, and add one if it is due. Gives when to look again."""
    shelf, hours = Shelf(db.store), db.store.settings.backup_hours
    if erased := db.exec(select(Erasure)).all():
        db.commit()
        shelf.take_out(list(erased))
        db.exec(delete(Erasure).where(col(Erasure.id).in_([one.id for one in erased])))
    # With no home nothing is added, so that a database that was lost cannot push out its own backups.
    has_home = db.exec(select(Home.id).where(Home.created_at <= clock.now() - FIRST_AFTER).limit(1)).first()
    db.commit()
    if hours and has_home and max(shelf.kept().values(), default=0) <= clock.now() - hours * clock.HOUR:
        _record(db, shelf.add())
    return clock.now() + LOOK_EVERY


class Shelf:
    """The backups that homehum keeps. One worker at a time changes it, under the chore's lease."""

    def __init__(self, store: Store) -> None:
        folder, self._store = store.settings.backup_folder, store
        self._place: Folder | Bucket = Folder(folder) if folder else store.blobs.place
        self._prefix = "" if folder else "backups/"

    def kept(self) -> dict[str, int]:
        """Their keys, the oldest first, each with the time of its rows."""
        return {
            key: clock.to_ms(datetime.strptime(match[1], _NAME).replace(tzinfo=UTC))
            for key in sorted(self._place.written_at(self._prefix))
            if (match := _OURS.fullmatch(key.removeprefix(self._prefix)))
        }

    def add(self, suffix: str = "") -> Backup:
        began, store = clock.now(), self._store
        self._make_room()
        with bundle.scratch(store) as folder, (folder / "new.zip").open("w+b") as file:
            bundle.write(store, file, all_clips=False)
            size = file.tell()
            file.seek(0)
            self._place.put(f"{self._prefix}{clock.to_local(began, UTC):{_NAME}}{suffix}.zip", file)
        self._place.delete(*list(self.kept())[: -store.settings.backups_kept])
        return Backup(made_at=began, size=size, is_kept=True)

    def take_out(self, erased: list[Erasure]) -> None:
        self._make_room()
        for key in self.kept():
            with bundle.scratch(self._store) as folder, (folder / "new.zip").open("w+b") as file:
                self._place.copy_out(key, folder / "old.zip")
                try:
                    if bundle.write_without(self._store, folder / "old.zip", erased, file):
                        file.seek(0)
                        self._place.put(key, file)
                except BadZipFile, zlib.error:
                    log.error("%s is damaged, and is deleted because it may hold an erased home", key)
                    self._place.delete(key)

    def _make_room(self) -> None:
        """Old backups give way to a new one where they share its disk, but never the last."""
        listed = self._place.written_at(self._prefix)
        self._place.delete(
            *(key for key in listed if _HALF_WRITTEN.fullmatch(key.removeprefix(self._prefix)))
        )
        if self._place is self._store.blobs.place and isinstance(self._place, Folder):
            for key in list(self.kept())[:-1]:
                if _lacking(self._store, COPIES) > 0:
                    log.warning("%s is deleted early, for lack of room", key)
                    self._place.delete(key)
        _check_room(self._store, COPIES)


def _lacking(store: Store, copies: int) -> int:
    """Bytes. A backup must not use up the room that keeps uploads coming."""
    return copies * store.database_bytes() + store.settings.min_free_mb * 2**20 - store.blobs.free_bytes()


def _check_room(store: Store, copies: int) -> None:
    if (lacking := _lacking(store, copies)) > 0:
        raise Conflict(f"A backup needs {lacking // 2**20 + 1} MB more room on the disk of {store.folder}.")


def _record(db: Db, backup: Backup) -> Backup:
    db.exec(delete(Backup).where(col(Backup.is_kept) == backup.is_kept))
    db.add(backup)
    db.commit()
    return backup
