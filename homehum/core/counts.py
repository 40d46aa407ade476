"""The stored form of a segment's words: how often each occurred, and never in which order.

A blob is zlib over little-endian 64-bit entries, stored byte plane by byte plane. An entry holds, in
its upper 48 bits, the step from the previous key (`stream << 32 | word`, ascending), and in its lower
16 bits the count. Small steps leave most planes zero, and those compress to almost nothing.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WORDS = 2**32  # every word is a number below this

_ENTRY = np.dtype("<u8")


class Bag(NamedTuple):
    words: NDArray[np.uint32]  # distinct and ascending
    counts: NDArray[np.uint16]

    @classmethod
    def of(cls, words: NDArray[np.integer]) -> Bag:
        """Count a sequence of words, and so forget its order."""
        distinct, counts = np.unique(words, return_counts=True)
        return cls(distinct.astype(np.uint32), counts.astype(np.uint16))


class Entries(NamedTuple):
    """The words of many blobs, side by side, ordered by blob, stream and word."""

    blobs: NDArray[np.int32]
    streams: NDArray[np.uint16]
    words: NDArray[np.uint32]
    counts: NDArray[np.uint16]


def encode_counts(bags: Mapping[int, Bag]) -> bytes:
    """Pack one segment's bags, each under its stream's number (0 to 65,535)."""
    order, empty = sorted(bags), np.zeros(0, _ENTRY)
    keys = np.concatenate([empty, *(bags[stream].words.astype(_ENTRY) | stream << 32 for stream in order)])
    counts = np.concatenate([empty, *(bags[stream].counts for stream in order)])
    entries = (np.diff(keys, prepend=np.uint64(0)) << 16 | counts).astype(_ENTRY)
    return zlib.compress(entries.view(np.uint8).reshape(-1, 8).T.tobytes())


def decode_counts(blobs: Sequence[bytes]) -> Entries:
    planes = [np.frombuffer(zlib.decompress(blob), np.uint8).reshape(8, -1).T for blob in blobs]
    sizes = np.array([len(plane) for plane in planes], np.int64)
    entries = np.empty(sizes.sum(), _ENTRY)
    np.concatenate([np.zeros((0, 8), np.uint8), *planes], out=entries.view(np.uint8).reshape(-1, 8))
    # One running sum serves all blobs: it may wrap around, and taking off each blob's start unwraps it.
    sums = np.zeros(len(entries) + 1, np.uint64)
    np.cumsum(entries >> 16, out=sums[1:])
    keys = sums[1:] - np.repeat(sums[sizes.cumsum() - sizes], sizes)
    return Entries(
        np.repeat(np.arange(len(blobs), dtype=np.int32), sizes),
        (keys >> 32).astype(np.uint16),
        keys.astype(np.uint32),
        entries.astype(np.uint16),
    )
