"""The alert worker: it checks the homes and sends the messages, and does no job that could stall it."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor

from app.alerts import outbox
from app.alerts.checking import check_due
from app.alerts.messages import deliver
from app.alerts.models import Channel
from app.store import Db, Store

TURN_S = 2.0  # of checks, before the messages that they wrote are sent
SENDERS = 8  # threads for each channel, so that a mail server that hangs holds up only mail

log = logging.getLogger(__name__)


class Courier:
    """Sends in the background, one message at a time for each target."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pools = {channel: ThreadPoolExecutor(SENDERS, f"send-{channel}") for channel in Channel}
        self.under_way: dict[int, Future[None]] = {}  # by target

    def __enter__(self) -> Courier:
        return self

    def __exit__(self, *_error: object) -> None:
        """Finish the attempts that have begun, so that a message that has arrived is not sent again."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()

    def dispatch(self, db: Db) -> None:
        self.under_way = {target: attempt for target, attempt in self.under_way.items() if not attempt.done()}
        for message, target in outbox.due(db):
            if target.id not in self.under_way:
                self.under_way[target.id] = self._pools[Channel(target.channel)].submit(
                    self._send, message.id
                )

    def _send(self, message_id: int) -> None:
        try:
            deliver(self._store, message_id)
        except Exception as error:  # its text may quote a URL. The message is tried again after its lease.
            log.error("Message %d failed with %s", message_id, type(error).__name__)


def keep_watch(store: Store, courier: Courier) -> None:
    deadline = time.monotonic() + TURN_S
    with store.session() as db:
        try:
            while check_due(db) and time.monotonic() < deadline:
                pass
            outbox.write_summaries(db)
        finally:
            db.rollback()
            courier.dispatch(db)
