"""Whatever took long to compute, kept in one SQLite file so that a stopped run can go on."""

import hashlib
import io
import json
import sqlite3
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

LOCK_WAIT_S = 60  # runs that share a cache hold its lock for one segment at a time


def digest(*parts: object) -> str:
    """A short key that changes with any of these values."""
    with np.printoptions(threshold=sys.maxsize):
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Cache:
    """Arrays by layer, which says what they are, and by key, which says what they are of."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # codes in their order can be played back
        self._db = sqlite3.connect(folder / "cache.sqlite", timeout=LOCK_WAIT_S)
        self._db.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (layer TEXT, key TEXT, npy BLOB, PRIMARY KEY (layer, key))"
        )

    def close(self) -> None:
        self._db.close()

    def keys(self, layer: str) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM arrays WHERE layer = ?", [layer])}

    def get(self, layer: str, key: str) -> NDArray[Any]:
        row = self._db.execute("SELECT npy FROM arrays WHERE layer = ? AND key = ?", [layer, key]).fetchone()
        if row is None:
            raise KeyError(layer, key)
        return np.load(io.BytesIO(row[0]))

    def put(self, key: str, layers: Mapping[str, NDArray[Any]]) -> None:
        """Store all of these or none."""
        with self._db:
            for layer, values in layers.items():
                np.save(npy := io.BytesIO(), values)
                self._db.execute("REPLACE INTO arrays VALUES (?, ?, ?)", [layer, key, npy.getvalue()])

    def get_json(self, layer: str, key: str) -> Any:
        return json.loads(self.get(layer, key).tobytes())

    def put_json(self, layer: str, key: str, value: Any) -> None:
        self.put(key, {layer: np.frombuffer(json.dumps(value).encode(), np.uint8)})
