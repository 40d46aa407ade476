"""The one form that sound has inside homehum."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000  # samples a second; household sounds are told apart below 8 kHz
SEGMENT_MS = 10_000  # the paper's unit of sound, and the length of a cell of UTC
SEGMENT_SAMPLES = RATE * SEGMENT_MS // 1000

Audio = NDArray[np.float32]  # (channels, samples) at RATE; full scale is ±1


def cell_of[Time: (int, NDArray[np.int64])](start_ms: Time, end_ms: Time) -> Time:
    """The number of the 10 s cell of UTC that holds the middle of this interval."""
    return (start_ms + end_ms) // 2 // SEGMENT_MS
