"""Echo words: the fine ripple that a room's reflections put on the spectrum of a sound from one spot.

A television or a tap never moves, so its ripple is always the same, even on one microphone. The ripple is
a whole segment's mean, and only its narrow peaks and dips: speech lies in broader shapes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from worker.acoustics.spectrum import FLOOR_DB, FREQUENCIES, Spectra

BROAD = 15  # bins, 470 Hz; the mean over these is the broad shape
EDGE = 4  # bins at either end, where a microphone's own filters rule
FLOOR_SHARE = 0.125  # a frequency's floor is the level that this share of its frames stays under
STANDS_OUT_DB = (4.0, 10.0)  # over the floor, from not counting to counting in full; so a hum leaves little
FLAT_FRAMES = 100  # are added to the mean, so that a sound as brief as a word leaves next to no ripple
FINE = 7  # bins, 220 Hz; a peak as wide as this may be a vowel's, and would hint at words
RIPPLE_DB = 0.75
FLAT = 0  # the word for a frequency without a peak or a dip

_BINS = np.arange(EDGE, len(FREQUENCIES) - EDGE)
_NEAR = np.abs(_BINS[:, None] - np.arange(len(FREQUENCIES))) <= BROAD // 2
_MEAN = csr_array(_NEAR / _NEAR.sum(axis=1, keepdims=True), dtype=np.float32)


def echo_words(spectra: Spectra) -> NDArray[np.int64]:
    """One word for each frequency of the first microphone: a peak there, a dip there, or FLAT."""
    first = spectra[0]
    if not len(first):
        return np.zeros(0, np.int64)
    power = np.square(np.abs(first).T, order="C")  # (bins, frames)
    levels = np.log(power + 10 ** (FLOOR_DB / 10)) * np.float32(10 / np.log(10))  # faster than log10
    broad = _MEAN @ levels
    least, full = STANDS_OUT_DB
    floor = np.sort(broad)[:, [int(FLOOR_SHARE * len(first))]]
    weights = ((broad - (floor + least)) / (full - least)).clip(0, 1)
    ripple = np.einsum("kf,kf->k", weights, levels[EDGE:-EDGE] - broad)
    ripple /= weights.sum(axis=1) + FLAT_FRAMES
    ripple -= np.convolve(np.pad(ripple, FINE // 2, "symmetric"), np.full(FINE, 1 / FINE), "valid")
    return np.where(np.abs(ripple) > RIPPLE_DB, 2 * _BINS + (ripple > 0), FLAT)
