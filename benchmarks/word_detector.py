"""Can a detector tell from a segment's stored counts whether a given word was said?

    python benchmarks/word_detector.py [--recipe standard] [--utterances 2400] [--noise DBFS]

espeak-ng says short strings of random words, with no echo and little noise. For each target word, a
logistic regression learns from all stored streams of some voices, and is tested on other voices. An AUC
of 0.5 is chance. The same is done without the two guards, to show that the detector works.
"""

import argparse
import io
import subprocess
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import resample_poly
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from homehum.core.arrays import PRESETS
from homehum.core.counts import Bag
from homehum.core.recipes import DEFAULT_RECIPE, RECIPES
from homehum.core.scramble import scramble
from homehum.core.sound import RATE, Audio
from worker.acoustics.beamforming import arrival_times
from worker.acoustics.words import Extractor

ARRAY = PRESETS["sins"]
TRAINING_VOICES = [f"en-us+{variant}" for variant in ("m1", "m2", "m3", "m4", "m5", "f1", "f2", "f3")]
TEST_VOICES = [f"en-us+{variant}" for variant in ("m6", "m7", "f4", "f5")]
SPEECH_DBFS = (-36, -26)  # a talker one or two metres away
TARGETS_SAID, FILLERS_SAID = 2, 6  # about 3 s; a whole segment of talk would hide a word better
STRENGTHS = (0.1, 1.0, 10.0)  # of the regression's penalty; the detector is given whichever serves it best

TARGETS = """doctor money password cancer daughter hospital lawyer police
    medicine divorce pension secret funeral thousand neighbour afraid""".split()  # noqa: SIM905
FILLERS = """about after again always animal another answer apple around autumn baby basket because before
    begin behind better bicycle birthday blanket bottle bread breakfast bridge brother button candle carpet
    carry chair change cheese chicken children church city clean clock coffee colour corner country cousin
    curtain dance dinner early enough evening every family father finger finish flower follow forget
    friend garden glass good green happy heavy holiday house hungry island jacket journey kettle kitchen
    ladder language later laugh letter listen little lunch market maybe measure minute mirror morning mother
    mountain music never newspaper nothing number often open orange outside paper parcel people perhaps
    picture pillow please pocket potato question quickly rain remember river round saturday school second
    shopping should shoulder simple sister sleep slowly something sometimes spring station story street
    sugar summer sunday table teacher thank there think today together tomorrow travel umbrella under
    usually village visit voice walk water weather welcome which window winter without woman wonder yellow
    yesterday young""".split()  # noqa: SIM905


def utterances(
    voices: Sequence[str], count: int, noise_dbfs: float, seed: int
) -> Iterator[tuple[Audio, NDArray[np.bool_]]]:
    """Sound on the array, and which of the targets it holds."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        targets = rng.choice(TARGETS, TARGETS_SAID, replace=False)
        text = " ".join(rng.permutation([*targets, *rng.choice(FILLERS, FILLERS_SAID)]))
        speech = say(text, voices[number % len(voices)], *rng.integers((150, 35), (190, 65)))
        speech *= 10 ** (rng.uniform(*SPEECH_DBFS) / 20) / speech.std()
        size = fft.next_fast_len(len(speech), real=True)
        (delays,) = arrival_times(ARRAY, [rng.uniform(0, 180)])
        path = np.exp(-2j * np.pi * delays[:, None] * fft.rfftfreq(size, 1 / RATE))
        audio = fft.irfft(fft.rfft(speech, size) * path, size)
        audio += rng.normal(0, 10 ** (noise_dbfs / 20), audio.shape)
        yield audio.astype(np.float32), np.isin(TARGETS, targets)


def say(text: str, voice: str, words_a_minute: int, pitch: int) -> NDArray[np.float64]:
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(words_a_minute), "-p", str(pitch), text]
    speech, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return resample_poly(speech, RATE, rate)


def detect(segments: Sequence[dict[str, Bag]], said: NDArray[np.bool_], training: int) -> NDArray[np.float64]:
    """Each target's AUC on the segments after the first `training`."""
    counts = DictVectorizer().fit_transform(
        {f"{kind} {word}": count for kind, bag in bags.items() for word, count in zip(*bag, strict=True)}
        for bags in segments
    )
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)

    def auc(truth: NDArray[np.bool_], strength: float) -> float:
        detector = LogisticRegression(alpha=strength).fit(features[:training], truth[:training])
        return roc_auc_score(truth[training:], detector.decision_function(features[training:]))

    return max((np.array([auc(truth, strength) for truth in said.T]) for strength in STRENGTHS), key=np.mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--recipe", choices=RECIPES, default=DEFAULT_RECIPE)
    parser.add_argument("--utterances", type=int, default=2400, help="a quarter of them are for the test")
    parser.add_argument("--noise", type=float, default=-66, help="dBFS; the default is a still room")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    kinds, training = RECIPES[args.recipe].stored_kinds, args.utterances * 3 // 4
    product, unguarded = Extractor(kinds, ARRAY), Extractor(kinds, ARRAY, keep_speech=True)

    said, plain, scrambled, stored = [], [], [], []
    for audio, targets in chain(
        utterances(TRAINING_VOICES, training, args.noise, args.seed),
        utterances(TEST_VOICES, args.utterances - training, args.noise, args.seed + 1),
    ):
        said.append(targets)
        plain.append(unguarded.words(audio))
        audio = scramble(audio)
        scrambled.append(unguarded.words(audio))
        stored.append(product.words(audio))

    rows = {"plain sound": plain, "scrambled": scrambled, "as stored": stored}
    rows |= {f"as stored, {kind} alone": [{kind: bags[kind]} for bags in stored] for kind in kinds}
    for name, segments in rows.items():
        aucs = detect(segments, np.array(said), training)
        print(f"{name}: mean AUC {aucs.mean():.3f}, highest {aucs.max():.3f} ({TARGETS[aucs.argmax()]})")


if __name__ == "__main__":
    main()
