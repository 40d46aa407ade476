"""Pairing, choosing the device, the check, the service and the distribution."""

import os
import shutil
import stat
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from app.recorders import models
from homehum.core import scramble, sound
from homehum.core.arrays import PRESETS
from homehum_recorder import check, cli, cutter, devices, service
from homehum_recorder.causes import Cause, Trouble
from homehum_recorder.devices import Device, Wanted
from homehum_recorder.settings import Settings, server_address
from tests.recorders.pairing import pairing_code

BUILT_IN = Device("bcm2835: - (hw:0,0)", 2)


@pytest.fixture
def call(tmp_path):
    folder = tmp_path / "it's 100% $HOME"

    def call(*words, typed=None):
        return CliRunner().invoke(cli.main, [*words, "--data", str(folder)], input=typed)

    call.folder = folder
    return call


def choose(preset, present, name="", channels=()):
    array = PRESETS[preset]
    wanted = Wanted(name, preset, len(array.microphones), array.device_layout, list(channels))
    return devices.pick_channels(devices.find([BUILT_IN, *present], wanted), wanted)


@pytest.mark.parametrize(
    ("preset", "device", "opened"),
    [
        ("respeaker-usb", Device("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", 6), (6, [1, 2, 3, 4])),
        (
            "respeaker-xvf3800",
            Device("reSpeaker XVF3800 4-Mic Array: USB Audio (hw:1,0)", 6),
            (6, [2, 3, 4, 5]),
        ),
        ("respeaker-hat", Device("seeed-4mic-voicecard: - (hw:1,0)", 4), (4, [0, 1, 2, 3])),
    ],
)
def test_a_known_array_is_found_by_its_name_and_gives_its_raw_microphones(preset, device, opened):
    assert choose(preset, [device]) == opened
    assert choose(preset, [device], channels=[3, 2, 1, 0]) == (4, [3, 2, 1, 0])


@pytest.mark.parametrize(
    ("preset", "present", "name", "words"),
    [
        ("respeaker-usb", [Device("ReSpeaker 4 Mic Array (UAC1.0)", 1)], "", "6_channels_firmware.bin"),
        ("respeaker-xvf3800", [Device("reSpeaker XVF3800", 2)], "", "gives 2 of the 6 .* firmware"),
        ("respeaker-usb", [], "", "No free sound device is named .* Present: “bcm2835"),
        ("mono", [], "", "set --device"),
        ("mono", [Device("USB A", 1), Device("USB B", 1)], "usb", "fits several"),
    ],
)
def test_no_other_device_stands_in(preset, present, name, words):
    with pytest.raises(Trouble, match=words):
        choose(preset, present, name)


@pytest.mark.parametrize("preset", ["respeaker-usb", "respeaker-xvf3800", "sins"])
@pytest.mark.parametrize("degrees", [40, 110, 250])
def test_the_check_points_at_a_clap(preset, degrees):
    random, positions = np.random.default_rng(0), PRESETS[preset].positions
    clap = np.zeros(16_000)
    clap[8_000:8_800] = 6_000 * random.standard_normal(800) * np.exp(-np.arange(800) / 150)
    leads = positions @ [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))] / 343
    turns = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(16_000, 1 / 16_000), leads))
    room = random.normal(0, 30, (16_000, 4))
    frames = (np.fft.irfft(np.fft.rfft(clap)[:, None] * turns, axis=0) + room).astype(np.int16)
    lines = list(check.describe(frames, 16_000, positions.tolist()))
    told = int(lines[4].removeprefix("The clap came from ").partition("°")[0])
    assert abs(told - (min(degrees, 360 - degrees) if preset == "sins" else degrees)) <= 3
    assert list(check.describe(room.astype(np.int16), 16_000, positions.tolist()))[4] == "No clap was heard."


@pytest.mark.parametrize(
    "typed",
    [
        "http://192.0.2.1",
        "http://localhost.example.org",
        "http://127.0.0.1@example.org",
        "example.org",
        "https://a:b",
    ],
)
def test_plain_http_is_for_loopback_alone(typed):
    with pytest.raises(ValueError):
        server_address(typed)
    assert server_address(" http://[::1]:8000/sub/ ") == "http://[::1]:8000/sub"


def test_pairing_keeps_its_secrets_and_a_mistake_changes_nothing(site, address, call):
    code = pairing_code(site.home(name="Mum's", array="respeaker-xvf3800"))
    assert "No recorder is paired" in call("run").output
    assert "wrong, used or expired" in call("pair", address, "ÄÖÜ").output
    assert "not homehum's answer" in call("pair", f"{address}/static", code).output
    assert "Paired with “Mum's”" in call("pair", address, *code.lower().split("-")).output
    shown = call(
        "set", "--mqtt", "mqtt://me@hub", "--device", "Array: Audio (hw:2,0)", typed="p@ss:/#\n"
    ).output
    paired = Settings.load(call.folder)
    assert (paired.mqtt, paired.device) == ("mqtt://me:p%40ss%3A%2F%23@hub", "Array: Audio")
    assert paired.device_layout == [6, 2] and paired.token not in shown and "mqtt://me:…@hub" in shown
    assert stat.S_IMODE((call.folder / "settings.json").stat().st_mode) == 0o600
    for mistake in ("--device=2", "--device=hw:1,0", "--channels=1,2", "--mqtt=hub", "--zigbee-topic=#"):
        assert "Error" in call("set", mistake).output
    assert call("pair", address, code).exit_code == 1 and Settings.load(call.folder) == paired


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_install_writes_a_unit_that_systemd_accepts_and_starts_it(call, tmp_path, monkeypatch):
    (tmp_path / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(service, "UNITS", tmp_path)
    call.folder.mkdir()
    Settings(token="t").save(call.folder)
    assert call("install").exit_code == 0
    assert (tmp_path / "calls").read_text().split("\n")[1:3] == [
        f"{verb} {service.NAME}" for verb in ("enable", "restart")
    ]
    unit = tmp_path / f"{service.NAME}.service"
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verdict.returncode == 0 and service.NAME not in verdict.stderr
    assert f'--data "{tmp_path}/it\'s 100%% $$HOME"' in unit.read_text()


def test_a_build_takes_in_the_servers_scrambler(tmp_path):
    source = Path(__file__).parents[2] / "recorder"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-d", tmp_path], cwd=source, check=True)
    with (
        zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel,
        tarfile.open(next(tmp_path.glob("*.gz"))) as sdist,
    ):
        [member] = [one for one in sdist if one.name.endswith("scramble.py")]
        copies = {wheel.read("homehum_recorder/scramble.py"), sdist.extractfile(member).read()}
    assert copies == {Path(scramble.__file__).read_bytes()}
    assert (devices.RATE, cutter.SEGMENT) == (sound.RATE, sound.SEGMENT_MS)


def test_the_server_knows_every_cause_that_a_recorder_gives_for_a_gap():
    assert {cause.value for cause in Cause} <= {cause.value for cause in models.Cause}
