"""Celery on a folder or on Redis. A message only wakes a worker: the work itself is a row in the database."""

import json
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from celery import Celery
from kombu.transport import filesystem

POLL_S = 0.05  # how soon an idle worker sees a message in the folder
MAX_WAITING = 8  # a woken worker empties its queue of jobs, so further messages add nothing
REDIS_WAIT_S = 2  # an upload sends its message before it is answered, so a silent Redis must not hold it


class FolderChannel(filesystem.Channel):
    """kombu's own lets a worker read half a message, at which it exits."""

    def _put(self, queue: str, payload: Any, **_options: Any) -> None:
        if self._size(queue) < MAX_WAITING:
            aside = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4().hex}"
            try:
                aside.write_text(json.dumps(payload))
                aside.rename(f"{aside}.{queue}.msg")
            finally:
                aside.unlink(missing_ok=True)

    def _get(self, queue: str) -> Any:
        for path in sorted(Path(self.data_folder_in).iterdir()):
            if path.name.endswith(f".{queue}.msg"):
                try:
                    content = path.read_bytes()
                    path.unlink()
                    return json.loads(content)
                except FileNotFoundError, ValueError:  # another worker has it, or a power cut emptied it
                    continue
        raise Empty


class FolderTransport(filesystem.Transport):
    Channel = FolderChannel


def connect(redis_url: str | None, folder: Path) -> Celery:
    celery = Celery("homehum", set_as_current=False)
    celery.conf.update(
        _on_redis(redis_url) if redis_url else _in_folder(folder),
        broker_connection_max_retries=None,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return celery


def _in_folder(folder: Path) -> dict[str, Any]:
    folder.mkdir(exist_ok=True)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": f"{__name__}:FolderTransport",
        "broker_transport_options": {
            "data_folder_in": str(folder),
            "data_folder_out": str(folder),
            "control_folder": str(folder / "control"),
            "polling_interval": POLL_S,
        },
    }


def _on_redis(url: str) -> dict[str, Any]:
    return {
        "broker_url": url,
        "broker_transport": "app.broker_redis:Transport",
        "broker_transport_options": {
            "global_keyprefix": "homehum:",
            "priority_steps": [0],
            "max_retries": 0,
            "socket_connect_timeout": REDIS_WAIT_S,
            "socket_timeout": REDIS_WAIT_S,
        },
    }
