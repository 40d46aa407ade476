import numpy as np
import pytest
import soundfile

from homehum.core.arrays import PRESETS
from homehum.core.recipes import RECIPES
from homehum.core.scramble import scramble
from homehum.core.sound import RATE, SEGMENT_SAMPLES
from worker.acoustics.spectrum import log_mel, stft
from worker.acoustics.speech import SPEECH, speech_grains
from worker.acoustics.synthesis import SOUNDS
from worker.acoustics.words import Extractor


def synthetic(activity, level=0.03):
    rng = np.random.default_rng(0)
    wave = SOUNDS[activity].make(rng)
    return scramble((level * (wave / wave.std() + rng.normal(0, 0.02, len(wave))))[None].astype(np.float32))


def recordings(folder):
    for file in sorted(folder.iterdir()):
        yield scramble(soundfile.read(file, SEGMENT_SAMPLES, dtype="float32")[0][None])


def marks(audio):
    return speech_grains(log_mel(stft(audio)))


def speech_share(bag):
    return bag.counts[bag.words >= SPEECH].sum() / bag.counts.sum()


def test_in_every_stream_of_frames_the_same_share_of_talk_is_hidden():
    audio, kinds = synthetic("telephone")[:, : 4 * RATE], RECIPES["standard"].stored_kinds
    stored = Extractor(kinds, PRESETS["mono"]).words(audio)
    kept = Extractor(kinds, PRESETS["mono"], keep_speech=True).words(audio)
    assert marks(audio).mean() > 0.25
    del stored["echo"]  # a whole segment's mean
    for kind, bag in stored.items():
        assert speech_share(bag) == pytest.approx(marks(audio).mean(), abs=0.02)
        assert np.sum(bag.words >= SPEECH) <= (1 if kind.startswith("mimi") else 12)
        assert speech_share(kept[kind]) == 0


def test_hidden_speech_keeps_its_loudness():
    def loudness(level):
        bag = Extractor(["spectral"], PRESETS["mono"]).words(synthetic("telephone", level))["spectral"]
        return np.average(bag.words[bag.words >= SPEECH] - SPEECH, weights=bag.counts[bag.words >= SPEECH])

    assert loudness(0.05) - loudness(0.005) == pytest.approx(3.2, abs=0.5)  # 20 dB, in steps of 6.3


@pytest.mark.parametrize("activity", ["cooking", "vacuuming", "eating"])
def test_synthetic_chores_are_not_taken_for_speech(activity):
    assert marks(synthetic(activity)).mean() < 0.1


def test_the_gain_of_the_microphone_does_not_matter():
    audio = synthetic("television")
    assert np.mean(marks(audio) == marks(audio / 30)) > 0.98


def test_real_speech_that_it_never_learnt_from_is_marked(shared_data):
    for name in ("es_MX_f_Allison", "fr_CA_f_June"):
        file = shared_data / f"sounds-check/voice/{name}.ogg"
        audio = scramble(soundfile.read(file, SEGMENT_SAMPLES, dtype="float32")[0][None])
        levels = audio.reshape(125, -1).std(axis=1)
        assert marks(audio)[levels > levels.max() / 20].mean() > 0.9


@pytest.mark.parametrize("kind", ["frying-pan", "clean-dishes", "vacuum", "cutlery", "keyboard"])
def test_real_chores_that_it_never_learnt_from_are_seldom_marked(shared_data, kind):
    assert (
        np.hstack([marks(audio) for audio in recordings(shared_data / "sounds-check" / kind)]).mean() < 0.15
    )
