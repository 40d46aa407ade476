"""All that homehum stands on: its database, its files and the way to wake its workers."""

import logging
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from importlib import import_module
from typing import Any

from sqlalchemy import Insert, text
from sqlmodel import Session
lazy from celery import Celery

import app.schema  # noqa: F401  (a foreign key needs its table to be known)
from app import databases
from app.blobs import Blobs
from app.outages import one_line
from app.settings import Settings
lazy from app.broker import connect

LOG_WAIT_S = 2  # for readers to finish; writers are held up meanwhile

log = logging.getLogger(__name__)


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.data.resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.blobs = Blobs(settings)
        self.is_sqlite = not settings.database_url
        self.engine = (
            databases.postgresql_engine(settings.database_url)
            if settings.database_url
            else databases.sqlite_engine(self.folder / databases.FILE)
        )

    @cached_property
    def celery(self) -> Celery:

        return connect(self.settings.redis_url, self.folder / "broker")

    def session(self) -> Db:
        return Db(self)

    def empty_log(self) -> None:
        """Deleted rows live on in SQLite's write-ahead log until it is emptied or written over."""
        if self.is_sqlite:
            with closing(sqlite3.connect(self.folder / databases.FILE, timeout=LOG_WAIT_S)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def send(self, task: str, queue: str, *arguments: str) -> None:
        try:
            self.celery.send_task(task, arguments, queue=queue, retry=False, ignore_result=True)
        except Exception as error:  # the job is already safe as a row, and the next sweep finds it
            log.warning("A worker could not be woken. %s", one_line(error))

    def database_bytes(self) -> int:
        size = (
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            if self.is_sqlite
            else "SELECT pg_database_size(current_database())"
        )
        with self.engine.connect() as connection:
            return int(connection.scalar(text(size)))

    def describe(self) -> dict[str, str]:
        return {
            "database": "SQLite" if self.is_sqlite else "PostgreSQL",
            "broker": "Redis" if self.settings.redis_url else "folder",
            "files": self.blobs.place.name,
        }

    def check(self) -> dict[str, str | None]:
        """Use each service once. Gives what went wrong with it, or None."""
        uses = {"database": self.database_bytes, "broker": self._use_broker, "files": self._use_files}
        problems: dict[str, str | None] = dict.fromkeys(uses)
        for name, use in uses.items():
            try:
                use()
            except Exception as error:
                problems[name] = one_line(error)
        return problems

    def _use_broker(self) -> None:
        with self.celery.connection_for_write() as connection:
            connection.default_channel.queue_declare("sweep")

    def _use_files(self) -> None:
        self.blobs.put(key := f"check-{uuid.uuid4().hex}", b"check")
        self.blobs.get(key)
        self.blobs.delete(key)


class Db(Session):
    """A session. Reads see the latest commit, and a write holds its lock until the commit.

    That lock is on all of SQLite, but on single rows of PostgreSQL: see `homes.lock`.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store.engine, expire_on_commit=False)
        self.store = store
        self._afterwards: list[Callable[[], None]] = []

    def after_commit(self, action: Callable[[], None]) -> None:
        """For what a sweep or a tidying makes up for, should it fail."""
        self._afterwards.append(action)

    def commit(self) -> None:
        super().commit()
        while self._afterwards:
            try:
                self._afterwards.pop(0)()
            except Exception as error:  # the commit stands, and its caller must not think otherwise
                log.warning("Left for the next tidying. %s", one_line(error))

    def rollback(self) -> None:
        self._afterwards.clear()
        super().rollback()

    def insert_new(self, table: Any) -> Insert:
        """An INSERT that passes over the rows that are there already."""
        dialect = import_module(f"sqlalchemy.dialects.{self.store.engine.name}")
        return dialect.insert(table).on_conflict_do_nothing()
