import numpy as np
from scipy.signal import fftconvolve, iirpeak, lfilter

from homehum.core.scramble import scramble
from homehum.core.sound import RATE
from worker.acoustics.echo import FLAT, echo_words
from worker.acoustics.spectrum import stft

TIME = np.arange(10 * RATE) / RATE


def words(place, seed, level=0.01, on=TIME % 1 < 0.6):
    """Bursts of noise in a room, whose reflections depend on the place alone."""
    rng = np.random.default_rng(seed)
    reflections = np.random.default_rng(place).standard_normal(3000) * np.exp(-np.arange(3000) / 500)
    sound = fftconvolve(rng.standard_normal(len(TIME)) * on, reflections)[: len(TIME)]
    audio = level * (sound / sound.std() + 0.02 * rng.standard_normal(len(TIME)))
    return set(echo_words(stft(scramble(audio[None].astype(np.float32)))).tolist()) - {FLAT}


def shared(first, second):
    return len(first & second) / len(first)


def test_a_place_has_its_own_words_however_loud_its_sound_is():
    first = words(1, seed=0)
    assert len(first) > 50
    assert shared(first, words(1, seed=1, level=0.1)) > 0.7
    assert shared(first, words(2, seed=1)) < 0.4


def test_a_steady_sound_leaves_far_fewer():
    assert len(words(1, seed=0, on=1)) < 0.6 * len(words(1, seed=0))


def test_one_spoken_vowel_leaves_next_to_none():
    rng = np.random.default_rng(0)
    source = rng.standard_normal(len(TIME)) * (TIME < 0.4)
    vowel = sum(lfilter(*iirpeak(hz, hz / 150, RATE), source) for hz in (700, 1200, 2600))
    audio = 0.01 * (vowel / vowel.std() + 0.02 * rng.standard_normal(len(TIME)))
    assert np.count_nonzero(echo_words(stft(audio[None].astype(np.float32))) != FLAT) <= 2
