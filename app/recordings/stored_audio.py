"""The form in which scrambled sound waits for a worker: a header, then 16-bit samples by channel."""

import struct

import numpy as np

from homehum.core.sound import Audio

# Channels, and the value of one step. Scaling to the peak keeps a faint 24-bit recording whole.
_HEADER = struct.Struct("<If")


def pack(audio: Audio) -> bytes:
    step = np.float32(max(float(audio.max()), -float(audio.min()), 1e-9) / 32_767)
    return _HEADER.pack(len(audio), step) + np.rint(audio / step).astype("<i2").tobytes()


def unpack(content: bytes) -> Audio:
    channels, step = _HEADER.unpack_from(content)
    return np.frombuffer(content, "<i2", offset=_HEADER.size).reshape(channels, -1) * np.float32(step)
