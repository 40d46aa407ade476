"""The Mimi tests download its model once."""

import json
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
import torch

from homehum.core.sound import RATE
from tests.acoustics.random_encodec import save_random_encodec
from worker.acoustics.codecs import MODELS, CodecUnavailable, codec_input, load_codec, load_network
from worker.acoustics.encoders import MimiEncoder
from worker.acoustics.seanet import elu
from worker.acoustics.synthesis import SOUNDS


@pytest.fixture(scope="module")
def beam():
    """One second of each synthetic sound, at a room's level."""
    rng = np.random.default_rng(0)
    waves = [sound.make(rng) for sound in SOUNDS.values()]
    mix = np.hstack([0.02 * wave[:RATE] / wave.std() for wave in waves])
    return (mix + rng.normal(0, 0.001, len(mix))).astype(np.float32)


@pytest.fixture(scope="module")
def stock_mimi_codes(beam):
    wave = torch.from_numpy(codec_input(MODELS["mimi"], beam))
    with torch.inference_mode():
        return load_network("mimi").encode(wave[None, None], num_quantizers=3).audio_codes[0].numpy()


@pytest.fixture(scope="module")
def encodec_folder(tmp_path_factory):
    return save_random_encodec(tmp_path_factory.mktemp("encodec"))


@pytest.fixture
def refusing_hub(monkeypatch):
    """A hub on loopback, for child processes, that refuses everything. Gives the paths asked for."""
    asked = []

    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refuse) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield asked
        server.shutdown()


def load_in_a_new_process(name):
    script = f"from worker.acoustics.codecs import load_network; load_network({name!r})"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.parametrize(("dtype", "agreement"), [(torch.float32, 0.99), (torch.bfloat16, 0.85)])
def test_the_fast_mimi_gives_the_stock_codes(beam, stock_mimi_codes, dtype, agreement):
    encoder = MimiEncoder(load_network("mimi"), dtype)
    with torch.inference_mode():
        codes, _ = encoder(torch.from_numpy(codec_input(MODELS["mimi"], beam)))
    assert len(np.unique(stock_mimi_codes)) > 50
    assert np.mean(codes.numpy() == stock_mimi_codes) >= agreement


@pytest.mark.parametrize(("samples", "frames"), [(1, 0), (1279, 0), (1280, 1), (RATE, 12)])
def test_mimi_encodes_every_whole_frame(beam, samples, frames):
    codes, embeddings = load_codec("mimi", None).encode(beam[:samples])
    assert (codes.shape, embeddings.shape) == ((3, frames), (frames, 512))


def test_mimi_remembers_nothing_of_the_segment_before(beam):
    codec = load_codec("mimi", None)
    first = codec.encode(beam[:RATE])
    codec.encode(beam[-RATE:])
    assert np.array_equal(codec.encode(beam[:RATE]).embeddings, first.embeddings)


@pytest.mark.parametrize("samples", [500, 6 * RATE])
def test_encodec_gives_the_stock_embeddings_and_codes(beam, encodec_folder, samples):
    codes, embeddings = load_codec("encodec", encodec_folder).encode(beam[:samples])
    wave = torch.from_numpy(codec_input(MODELS["encodec"], beam[:samples]))[None, None]
    with torch.inference_mode():
        stock = load_network("encodec", encodec_folder)
        latents, stock_codes = stock.encoder(wave)[0].T, stock.encode(wave, bandwidth=1.5).audio_codes
    assert np.abs(embeddings - latents.numpy()).max() < 1e-4 * latents.std()
    assert np.mean(codes == stock_codes[0, 0].numpy()) >= 0.99
    assert len(np.unique(codes)) > codes.shape[1] / 9


def test_a_downloaded_model_loads_without_asking_the_hub(stock_mimi_codes, refusing_hub):
    assert load_in_a_new_process("mimi").returncode == 0
    assert not refusing_hub


def test_a_hub_that_refuses_gives_an_error_that_says_what_to_do(refusing_hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    error = load_in_a_new_process("encodec").stderr.splitlines()[-1]
    assert "CodecUnavailable" in error
    assert "name a folder" in error
    assert refusing_hub
    assert all("/facebook/encodec_24khz/" in path for path in refusing_hub)


def test_without_torch_the_error_names_the_extra_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(CodecUnavailable, match="“codecs” extra"):
        load_network("mimi")


def test_a_folder_with_another_model_is_refused(encodec_folder):
    with pytest.raises(CodecUnavailable, match="another model"):
        load_codec("mimi", encodec_folder)


def test_a_folder_that_lacks_some_weights_is_refused(encodec_folder, tmp_path):
    folder = shutil.copytree(encodec_folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_lstm_layers": 3}))
    with pytest.raises(CodecUnavailable, match="weights are missing"):
        load_codec("encodec", folder)


def test_a_missing_or_cut_off_model_is_refused_until_it_is_put_right(encodec_folder, tmp_path):
    folder = tmp_path / "model"
    with pytest.raises(CodecUnavailable, match=str(folder)):
        load_codec("encodec", folder)
    shutil.copytree(encodec_folder, folder)
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:5000])
    with pytest.raises(CodecUnavailable, match=str(folder)):
        load_codec("encodec", folder)
    shutil.copytree(encodec_folder, folder, dirs_exist_ok=True)
    assert load_codec("encodec", folder) is load_codec("encodec", folder)


def test_the_fast_activation_is_torchs():
    values = torch.cat([torch.linspace(-40, 5, 5000), -torch.logspace(-8, 0, 100)])
    elu(values, fast := torch.empty_like(values))
    assert torch.allclose(fast, torch.nn.functional.elu(values), rtol=2e-6, atol=0)
