import ctypes.util
from contextlib import closing
from functools import partial
from itertools import islice

import numpy as np
import pytest

from tests.support.needs import need
from trilatch.config.sensors import MicrophoneSettings
from trilatch.hardware import HardwareError, microphone
from trilatch.hardware.isolation import isolated
from trilatch.simulation.microphone import SoundDevice
from trilatch.simulation.scene import Scene, Trouble
from trilatch.traits import SAMPLE_RATE

# ALSA's file plug-in records from a file; the plug around it offers the one rate and format that the file has.
# PortAudio aborts without a default.
VIRTUAL_DEVICE = """
pcm.default {{ type null }}
pcm.doorbell {{
    type plug
    slave {{
        pcm {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{path}"; format "raw" }}
        rate 48000; channels 2; format S32_LE
    }}
    hint.description "virtual"
}}
"""


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path)


def tone(rate, seconds, hertz=440):
    return np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate).astype(np.float32)


def record(blocks, count):
    return np.concatenate([block.sound for block in islice(blocks, count)])


def pitch(sound):
    return np.abs(np.fft.rfft(sound, SAMPLE_RATE)).argmax()


def test_real_portaudio_records_a_quiet_i2s_microphone_from_a_virtual_alsa_device(tmp_path, monkeypatch):
    need(ctypes.util.find_library("portaudio"), "needs PortAudio: apt install libportaudio2")
    live = 0.01 * tone(48_000, 6) + 0.05  # on an offset, and beside a dead channel
    (np.stack([0 * live, live], axis=1) * 2**31).astype("<i4").tofile(tmp_path / "in.raw")
    (tmp_path / "alsa.conf").write_text(VIRTUAL_DEVICE.format(path=tmp_path / "in.raw"))
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))  # so that it sees no other device
    with closing(isolated(partial(microphone.blocks, MicrophoneSettings(device="DoorBell", gain=10)))) as blocks:
        sound = record(blocks, 15)[-SAMPLE_RATE:]
    assert sound.dtype == np.float32
    assert pitch(sound) == 440
    assert sound.std() == pytest.approx(0.1 / np.sqrt(2), rel=0.05)
    assert abs(sound.mean()) < 0.005


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_a_microphone_fixed_at_one_rate_is_resampled_and_its_overflow_flagged(scene, rate):
    blocks = microphone.blocks(MicrophoneSettings(), SoundDevice(scene, rate))
    assert not next(blocks).after_gap
    scene.say(0.3 * tone(SAMPLE_RATE, 30))
    assert pitch(record(blocks, 10)) == 440
    scene.set_trouble("microphone", Trouble.OVERFLOW)
    assert [block.after_gap for block in islice(blocks, 3)] == [True, False, False]


def test_a_microphone_that_records_zeros_is_a_fault(scene, monkeypatch):
    monkeypatch.setattr(microphone, "DEAD_BLOCKS", 3)
    scene.set_trouble("microphone", Trouble.MUTED)
    with pytest.raises(HardwareError, match="only silence"):
        list(microphone.blocks(MicrophoneSettings(), SoundDevice(scene)))


def test_a_wrong_name_lists_the_inputs(scene):
    with pytest.raises(HardwareError, match="one of 'USB PnP"):
        next(microphone.blocks(MicrophoneSettings(device="headphones"), SoundDevice(scene)))
