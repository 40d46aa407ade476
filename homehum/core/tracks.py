"""A sensor's events: their stored form, and the track of levels that they make.

The result never depends on the order in which events came, or on how often.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ON, OFF, UNAVAILABLE = 1.0, 0.0, -np.inf  # values; any other is a measurement
UNKNOWN, IDLE = -1, 0  # levels; those above are active
LEVEL_STEP = 4  # each level is this many times the last: a lamp, a television, a kettle
MEMORY = 86_400_000  # ms; a cell's words depend on no event further back, but through the state that it left
AHEAD = 300_000  # ms; nor on one further ahead

Times = NDArray[np.int64]


class Events(NamedTuple):
    times: Times
    values: NDArray[np.float32]

    def where(self, wanted: NDArray[np.bool_] | NDArray[np.int64] | slice) -> Events:
        return Events(self.times[wanted], self.values[wanted])


NO_EVENTS = Events(np.zeros(0, np.int64), np.zeros(0, np.float32))


class Track(NamedTuple):
    """Each level holds from its time until the next, and differs from the one before it."""

    name: str
    times: Times  # the first is 0, with the level UNKNOWN
    levels: NDArray[np.int64]

    @property
    def changes(self) -> Times:
        """When it became active or idle, or changed its level. Losing touch with it is no change."""
        before, after = self.levels[:-1], self.levels[1:]
        return self.times[1:][(after != UNKNOWN) & (np.maximum(before, after) > IDLE)]

    def stretches(self, least: int, until: int) -> tuple[Times, Times]:
        """The starts and ends of the time at this level or above. One that goes on ends at `until`."""
        edges = self.times[np.flatnonzero(np.diff(self.levels >= least, prepend=False))]
        edges = np.append(edges, [max(until, self.times[-1])] * (len(edges) % 2)).astype(np.int64)
        return edges[::2], edges[1::2]


def joined(parts: Sequence[Events]) -> Events:
    return Events(*(np.concatenate(column) for column in zip(NO_EVENTS, *parts, strict=True)))


def distinct(events: Events) -> Events:
    """In order of time, then of value, and each once."""
    events = events.where(np.lexsort((events.values, events.times)))
    is_new = np.ones(len(events.times), bool)
    is_new[1:] = (np.diff(events.times) > 0) | (events.values[1:] != events.values[:-1])
    return events.where(is_new)


def encode_events(events: Events, since: int) -> bytes:
    """Distinct events within 49 days of `since`, as the byte planes of their steps in time and values."""
    steps = np.diff(events.times, prepend=since).astype("<u4")
    rows = np.column_stack([steps, events.values.astype("<f4").view("<u4")])
    return zlib.compress(rows.view(np.uint8).T.tobytes())


def decode_events(blob: bytes, since: int) -> Events:
    rows = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(8, -1).T.copy()
    return Events(since + rows.view("<u4")[:, 0].cumsum(dtype=np.int64), rows.view("<f4")[:, 1])


def track_of(name: str, events: Events, active_from: float, forgotten_at: Times) -> Track:
    """A value under `active_from` is idle. From each of `forgotten_at`, the level is unknown."""
    ratios = events.values.astype(np.float64) / np.float32(active_from)
    graded = np.where(ratios >= 1, 1 + np.log2(ratios.clip(1)) // np.log2(LEVEL_STEP), IDLE)
    levels = np.where(events.values == UNAVAILABLE, UNKNOWN, graded).astype(np.int64)
    times = np.concatenate([[0], forgotten_at, events.times])
    levels = np.concatenate([np.full(1 + len(forgotten_at), UNKNOWN), levels])
    order = np.argsort(times, kind="stable")
    times, firsts = np.unique(times[order], return_index=True)
    idle = np.logical_or.reduceat(levels[order] == IDLE, firsts)
    levels = np.maximum.reduceat(levels[order], firsts)
    # On and off at one instant leave the sensor as it was: an idle one gave a pulse, an active one goes on.
    both = idle & (levels > IDLE)
    before = levels[np.maximum.accumulate(np.where(both, 0, np.arange(len(times))))]
    pulses = np.flatnonzero(both & (before <= IDLE))
    times, levels = np.insert(times, pulses + 1, times[pulses] + 1), np.insert(levels, pulses + 1, IDLE)
    changes = np.diff(levels, prepend=UNKNOWN - 1) != 0
    return Track(name, times[changes], levels[changes])
