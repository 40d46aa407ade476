"""What survives in a clip: the words that were said, and the kind of sound.

    python benchmarks/speech_in_clips.py --english FILE... --train SOUNDS --test OTHER_SOUNDS

Whisper small transcribes ten-second stretches of English and their clips. A classifier learns kinds of
sound from one folder and is tested on another; each holds a folder of recordings for each kind.
All recordings are mono at 16 kHz.
"""

import argparse
import io
import re
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
import soundfile
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

from homehum.core.scramble import scramble
from homehum.core.sound import RATE, SEGMENT_SAMPLES
from worker.acoustics.clips import make_clip
from worker.acoustics.encoders import fastest_dtype
from worker.acoustics.spectrum import log_mel, stft

WHISPER = "openai/whisper-small"
MAX_TOKENS = 64  # more than anyone says in 10 s; on a clip Whisper may otherwise loop for minutes
MIN_CONTENT_WORDS = 5  # a stretch with fewer is mostly a pause
STRETCHES_A_FILE = 10  # so that one long recording does not outweigh the rest

Wave = NDArray[np.float32]


def stretches(file: Path, shortest: int) -> list[Wave]:
    """Stretches of up to 10 s, spread over the recording."""
    wave, _ = soundfile.read(file, dtype="float32")
    starts = range(0, len(wave) - shortest + 1, SEGMENT_SAMPLES)
    step = max(1, len(starts) // STRETCHES_A_FILE)
    return [wave[start : start + SEGMENT_SAMPLES] for start in starts[::step][:STRETCHES_A_FILE]]


def as_served(wave: Wave) -> Wave:
    clip = make_clip(scramble(wave[None]))
    assert clip is not None
    with av.open(io.BytesIO(clip), "r") as container:
        return np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def measure_words(files: Sequence[Path]) -> None:
    logging.set_verbosity_error()
    dtype = fastest_dtype(torch.device("cpu"))
    processor = WhisperProcessor.from_pretrained(WHISPER)
    whisper = WhisperForConditionalGeneration.from_pretrained(WHISPER, dtype=dtype)

    def content_words(wave: Wave) -> set[str]:
        features = processor(wave, sampling_rate=RATE, return_tensors="pt").input_features.to(dtype)
        tokens = whisper.generate(features, language="en", task="transcribe", max_new_tokens=MAX_TOKENS)
        (text,) = processor.batch_decode(tokens, skip_special_tokens=True)
        words = re.findall(r"[a-z']{3,}", text.lower())
        return {word for word in words if "'" not in word} - ENGLISH_STOP_WORDS

    said, heard = [], []
    for wave in (wave for file in files for wave in stretches(file, SEGMENT_SAMPLES)):
        if len(words := content_words(wave)) >= MIN_CONTENT_WORDS:
            said.append(words)
            heard.append(content_words(as_served(wave)))
    total, shared = sum(map(len, said)), np.array([[len(a & b) for b in heard] for a in said])
    chance = (shared.sum() - shared.trace()) / (len(said) - 1)
    print(
        f"{len(said)} stretches, {total} content words: {shared.trace()} ({shared.trace() / total:.1%}) come "
        f"back from their clips, and {chance / total:.1%} from the clip of another stretch"
    )


def describe(wave: Wave) -> NDArray[np.float32]:
    """(5, bands): four figures of each band's spread of levels, and last how fast its level changes."""
    levels = np.maximum(log_mel(stft(wave[None] / wave.std())), -40)
    changes = np.abs(np.diff(levels, axis=0)).mean(axis=0)
    return np.vstack([np.percentile(levels, [10, 50, 90], axis=0), levels.std(axis=0), changes])


def described(folder: Path) -> tuple[dict[str, NDArray[np.float32]], list[str]]:
    """Every stretch's description as an original and as a clip, and its kind."""
    pairs = [
        (wave, file.parent.name) for file in sorted(folder.glob("*/*")) for wave in stretches(file, RATE)
    ]
    forms = {"originals": np.asarray, "clips": as_served}
    features = {name: np.array([describe(form(wave)) for wave, _ in pairs]) for name, form in forms.items()}
    return features, [kind for _, kind in pairs]


def measure_kinds(train_folder: Path, test_folder: Path) -> None:
    (train, train_kinds), (test, test_kinds) = described(train_folder), described(test_folder)
    print(f"{len(set(test_kinds))} kinds of sound, {len(test_kinds)} test stretches; balanced accuracy:")
    for name, rows in (("levels", 4), ("levels and changes", 5)):
        for taught, tested in (("originals", "originals"), ("originals", "clips"), ("clips", "clips")):
            classifier = make_pipeline(
                StandardScaler(), LogisticRegression(alpha=10, class_weight="balanced", max_iter=2000)
            ).fit(train[taught][:, :rows].reshape(len(train_kinds), -1), train_kinds)
            guesses = classifier.predict(test[tested][:, :rows].reshape(len(test_kinds), -1))
            accuracy = balanced_accuracy_score(test_kinds, guesses)
            print(f"  from {name}, taught on {taught}, tested on {tested}: {accuracy:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--english", type=Path, nargs="+", required=True)
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=True)
    args = parser.parse_args()
    measure_kinds(args.train, args.test)
    measure_words(args.english)


if __name__ == "__main__":
    main()
