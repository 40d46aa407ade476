"""From a segment's sound to its bags of words, one bag for each kind of stream."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from homehum.core.arrays import Array
from homehum.core.counts import Bag
from homehum.core.sound import Audio
from worker.acoustics.beamforming import beam_azimuths, delay_and_sum
from worker.acoustics.codecs import CodecUnavailable, Encoding, load_codec
from worker.acoustics.direction import DirectionFinder
from worker.acoustics.echo import echo_words
from worker.acoustics.excerpt import choose_excerpt, splice
from worker.acoustics.spectrum import (
    CONTRAST_STEPS_DB,
    STEPS_DB,
    contrast_words,
    log_mel,
    loudness_of,
    spectral_words,
    stft,
)
from worker.acoustics.speech import FRAMES_A_GRAIN, SPEECH, hide_speech, speech_grains

__all__ = ["CODEC_KINDS", "Beam", "CodecUnavailable", "Extractor", "codec_words", "listen", "version_of"]


class Beam(NamedTuple):
    """One pass of a codec over a segment."""

    codec: str
    number: int | None  # one of the three steered beams, or None for the channels' mean
    excerpt: bool = False  # the codec hears only some grains, and speech has one code


# Kind: what makes its words from log-mel frames, and the steps of their grid.
GRID_KINDS = {"spectral": (spectral_words, STEPS_DB), "contrast": (contrast_words, CONTRAST_STEPS_DB)}
# Kind: the beam that it reads, and the codebooks whose codes together make a word.
CODEC_KINDS: dict[str, tuple[Beam, tuple[int, ...]]] = {
    **{f"mimi-{codebook}": (Beam("mimi", None, excerpt=True), (codebook,)) for codebook in range(3)},
    **{
        f"{codec}-pair-{number}": (Beam(codec, number), (0, 1))
        for codec in ("mimi", "encodec")
        for number in range(3)
    },
}
CODE_BITS = 11  # the larger codebook, Mimi's, has 2,048 codes

# Raise a kind's version with any change to what its words mean: stored counts cannot be made again.
VERSIONS = {"spectral": 2, "contrast": 2, "direction": 2, "echo": 1} | dict.fromkeys(CODEC_KINDS, 1)


def version_of(kind: str) -> int:
    if kind not in VERSIONS:
        raise ValueError(f"Unknown kind of stream “{kind}”. The kinds are {', '.join(VERSIONS)}.")
    return VERSIONS[kind]


def codec_words(kind: str, codes: NDArray[np.integer]) -> NDArray[np.int64]:
    """This kind's word for each frame, from its beam's (codebooks, frames)."""
    _, codebooks = CODEC_KINDS[kind]
    return (1 << CODE_BITS * np.arange(len(codebooks))[::-1]) @ codes[list(codebooks)]


class Extractor:
    """Counts the words of these kinds in sound from this array.

    `model_folders` may name a folder for "mimi" or "encodec", to be read in place of the hub.
    Raises CodecUnavailable if a kind needs a model that cannot be had.
    `keep_speech` is for measuring what hiding speech does: such words must never be stored.
    """

    def __init__(
        self,
        kinds: Sequence[str],
        array: Array,
        model_folders: Mapping[str, Path] = {},
        *,
        keep_speech: bool = False,
    ) -> None:
        self.versions = {kind: version_of(kind) for kind in kinds}
        self.array = array
        self._keep_speech = keep_speech
        has_direction = "direction" in kinds and len(array.microphones) > 1
        self._finder = DirectionFinder(array) if has_direction else None
        codecs = {CODEC_KINDS[kind][0].codec for kind in kinds if kind in CODEC_KINDS}
        self._codecs = {name: load_codec(name, model_folders.get(name)) for name in codecs}

    def words(self, audio: Audio) -> dict[str, Bag]:
        """The bags by kind, without the empty ones."""
        if len(audio) != len(self.array.microphones):
            raise ValueError(f"{len(audio)} channels do not fit {len(self.array.microphones)} microphones.")
        spectra = stft(audio)
        levels = log_mel(spectra)
        speech = speech_grains(levels) & (not self._keep_speech)
        codes: dict[Beam, NDArray[np.int64]] = {}
        words = {}
        for kind in filter(CODEC_KINDS.__contains__, self.versions):
            beam = CODEC_KINDS[kind][0]
            if len(audio) == 1:  # all beams of one microphone are the same sound
                beam = beam._replace(number=None)
            if beam not in codes:
                codes[beam] = self._encode(audio, beam, levels, speech, embed_speech=False).codes
            words[kind] = codec_words(kind, codes[beam])
        for kind, (words_of, steps_db) in GRID_KINDS.items():
            if kind in self.versions:
                points = words_of(levels)
                words[kind] = hide_speech(
                    points, speech.repeat(FRAMES_A_GRAIN), loudness_of(points, steps_db)
                )
        if "echo" in self.versions:
            words["echo"] = echo_words(spectra)
        if self._finder:
            words["direction"] = self._finder.words(spectra)
        return {kind: Bag.of(sequence) for kind, sequence in words.items() if len(sequence)}

    def encode(self, audio: Audio, beam: Beam) -> Encoding:
        """The codes that `words` counts on any beam of the kinds' codecs, with every frame's embedding."""
        levels = log_mel(stft(audio))
        return self._encode(audio, beam, levels, speech_grains(levels), embed_speech=True)

    def _encode(
        self,
        audio: Audio,
        beam: Beam,
        levels: NDArray[np.float32],
        speech: NDArray[np.bool_],
        embed_speech: bool,
    ) -> Encoding:
        codec, wave = self._codecs[beam.codec], listen(audio, self.array, beam)
        if not beam.excerpt:  # the paper's way
            return codec.encode(wave)
        others, spoken = choose_excerpt(levels, speech, len(wave))
        # A frame of Mimi is as long as a grain's slot.
        codes, embeddings = codec.encode(splice(wave, np.append(others, spoken) if embed_speech else others))
        hidden = np.full((len(codes), len(spoken)), SPEECH)
        return Encoding(np.hstack([codes[:, : len(others)], hidden]), embeddings)


def listen(audio: Audio, array: Array, beam: Beam) -> NDArray[np.float32]:
    """The beam's sound: (samples,)."""
    if beam.number is None:
        return audio.mean(axis=0)
    return delay_and_sum(audio, array, beam_azimuths(array)[[beam.number]])[0]
