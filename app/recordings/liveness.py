"""Telling a dead microphone from a quiet room.

Gains differ by tens of decibels, so no fixed level will do. Each source keeps a histogram of its live
segments' floors, and a segment whose whole level is far under the usual floor is dead.
"""

from collections.abc import Sequence

import numpy as np

from homehum.core.sound import RATE, Audio

CONSTANT_DB = -130  # under the last bit of a 20-bit converter: the samples do not change
FRAME = RATE // 10  # samples; short enough to fall into the pauses of speech
FLOOR_SHARE = 0.1  # a floor is the level that this share of frames, or of segments, stays under
# (segments known, dB under the usual floor). The first minutes may all be of a fan or a television.
MARGINS = ((720, 20), (60, 27))
MEMORY = 8_640  # segments; older floors fade from the histogram


class Liveness:
    def __init__(self, floors: Sequence[float]) -> None:
        self._floors = np.array(floors or np.zeros(-CONSTANT_DB + 1))  # one bin a decibel
        self._was_dead = False

    @property
    def floors(self) -> list[float]:
        return [round(count, 3) for count in self._floors.tolist()]

    @property
    def usual_floor(self) -> int:
        """The level of this room with nothing going on, in dBFS."""
        return CONSTANT_DB + int(np.searchsorted(self._floors.cumsum(), FLOOR_SHARE * self._floors.sum()))

    def judge(self, audio: Audio) -> tuple[float, bool]:
        """The segment's level in dBFS, and whether its microphone was dead."""
        if audio.shape[1] < FRAME:  # too little to judge: it shares the fate of the sound before it
            return _decibels(audio.var(axis=1).max()), self._was_dead
        frames = audio[:, : audio.shape[1] // FRAME * FRAME].reshape(len(audio), -1, FRAME)
        power = frames.var(axis=2).max(axis=0)
        level = _decibels(power.mean())
        self._was_dead = level <= self._dead_under()
        if not self._was_dead:
            self._floors[round(_decibels(np.sort(power)[int(FLOOR_SHARE * len(power))])) - CONSTANT_DB] += 1
            self._floors *= min(1, MEMORY / self._floors.sum())
        return level, self._was_dead

    def _dead_under(self) -> float:
        known = self._floors.sum()
        return max(
            [CONSTANT_DB, *(self.usual_floor - margin for enough, margin in MARGINS if known >= enough)]
        )


def _decibels(power: float | np.floating) -> float:
    return float(np.clip(10 * np.log10(float(power) + 1e-30), CONSTANT_DB, 0))
