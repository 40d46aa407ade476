"""Neural audio codecs as makers of words. Importing this file does not import torch."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.signal import resample_poly  # takes half a second to import, which `light` is spared

from homehum.core.sound import RATE

CODEC_RATE = 24_000  # samples a second, for both codecs


class Model(NamedTuple):
    class_name: str  # in transformers
    repository: str
    revision: str
    frame: int  # samples at CODEC_RATE for one code
    gain: float


MODELS = {
    # A room is about 12 dB softer than the close speech that Mimi learnt from.
    "mimi": Model("MimiModel", "kyutai/mimi", "89091b3e466eb6a9d11e537bf26b144f194978f7", 1920, gain=4.0),
    # Not pinned: no revision of these weights has been run. Name a folder to hold one still.
    "encodec": Model("EncodecModel", "facebook/encodec_24khz", "main", 320, gain=1.0),
}


class CodecUnavailable(RuntimeError):
    """A codec's model cannot be had. The message says what to do."""


class Encoding(NamedTuple):
    codes: NDArray[np.int64]  # (codebooks, frames)
    embeddings: NDArray[np.float32]  # (frames, dimensions), before quantisation


class Codec:
    """A loaded encoder: on a GPU if torch has one, and otherwise on one thread."""

    def __init__(self, name: str, folder: Path | None = None) -> None:
        network = load_network(name, folder)
        import torch

        from worker.acoustics.encoders import EncodecEncoder, MimiEncoder, fastest_dtype

        torch.set_num_threads(1)  # a process for each core does more than several threads in one
        self._model = MODELS[name]
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        network.to(self._device)
        self._encoder = (
            MimiEncoder(network, fastest_dtype(self._device)) if name == "mimi" else EncodecEncoder(network)
        )

    def encode(self, beam: NDArray[np.float32]) -> Encoding:
        """Encode every whole frame of (samples,) at RATE. Sound shorter than a frame has none."""
        import torch

        wave = codec_input(self._model, beam)
        frames = len(wave) // self._model.frame
        if not frames:
            wave = np.zeros(self._model.frame, np.float32)  # gives the empty result its other dimensions
        with torch.inference_mode():
            codes, embeddings = self._encoder(torch.from_numpy(wave).to(self._device))
        return Encoding(codes[:, :frames].cpu().numpy(), embeddings[:frames].cpu().numpy())


def codec_input(model: Model, beam: NDArray[np.float32]) -> NDArray[np.float32]:
    """The beam at the codec's rate and level, cut to whole frames."""
    wave = resample_poly(beam * np.float32(model.gain), CODEC_RATE, RATE)
    return wave[: len(wave) - len(wave) % model.frame]


@cache
def load_codec(name: str, folder: Path | None) -> Codec:
    """The process's one copy of this codec. A failure is not remembered, so a later call tries again."""
    return Codec(name, folder)


def load_network(name: str, folder: Path | None = None) -> Any:
    """The stock float32 model: from the folder if one is named, or else the download cache, or the hub."""
    model = MODELS[name]
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the hub is asked for the model and nothing else
    try:
        import torch
        import transformers

        load = getattr(transformers, model.class_name).from_pretrained
    except ImportError as error:
        raise CodecUnavailable(
            f"The {name} codec needs torch and transformers ({error}). "
            "Install homehum with its “codecs” extra, or use the light recipe."
        ) from error
    transformers.logging.disable_progress_bar()
    options = {"dtype": torch.float32, "use_safetensors": True, "output_loading_info": True}
    try:
        if folder is not None:
            config = json.loads((folder / "config.json").read_text())
            if (config.get("model_type"), config.get("sampling_rate")) != (name, CODEC_RATE):
                raise ValueError("it holds another model")
            network, report = load(folder, local_files_only=True, **options)
        else:
            try:
                network, report = load(
                    model.repository, revision=model.revision, local_files_only=True, **options
                )
            except OSError:
                network, report = load(model.repository, revision=model.revision, **options)
        if report["missing_keys"]:  # transformers would go on with random ones
            raise ValueError(f"{len(report['missing_keys'])} of its weights are missing")
    except Exception as error:  # the hub, its HTTP client and safetensors share no narrower class
        source = f"the folder {folder}" if folder else f"https://huggingface.co/{model.repository}"
        raise CodecUnavailable(
            f"The {name} codec cannot be loaded from {source}: {str(error).strip().partition(chr(10))[0]} "
            f"{'Name' if folder else 'Check the network, or name'} a folder that holds config.json and "
            f"model.safetensors of {model.repository}, or use the light recipe."
        ) from error
    return network
