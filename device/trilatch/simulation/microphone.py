"""A stand-in for sounddevice, with a USB microphone that offers one rate only."""

import threading
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import soxr

from trilatch.simulation.scene import Scene, Trouble
from trilatch.traits import SAMPLE_RATE, Array

HISS = 1e-4  # of full scale: a quiet room


class PortAudioError(Exception):
    pass


class InputStream:
    def __init__(self, scene: Scene, rate: int) -> None:
        self._scene, self._rate = scene, rate
        self._position = round(time.monotonic() * rate)  # in samples, as is `_start`
        self._stamp: object = None
        self._speech, self._start = np.zeros(0, np.float32), 0
        self._random = np.random.default_rng(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def read(self, frames: int) -> tuple[Array, bool]:
        trouble = self._scene.trouble("microphone")
        if trouble is Trouble.UNPLUGGED:
            raise PortAudioError("Unanticipated host error [PaErrorCode -9999]")
        if trouble is Trouble.HUNG:
            threading.Event().wait()
        if trouble is Trouble.OVERFLOW:
            self._scene.set_trouble("microphone", None)
            self._position += frames
        time.sleep(max(0, (self._position + frames) / self._rate - time.monotonic()))
        self._listen()
        block = HISS * self._random.standard_normal(frames, np.float32)
        offset = self._position - self._start
        heard = self._speech[max(0, offset) : max(0, offset + frames)]
        block[max(0, -offset) :][: len(heard)] += heard
        self._position += frames
        return block[:, None] * (trouble is not Trouble.MUTED), trouble is Trouble.OVERFLOW

    def _listen(self) -> None:
        if (stamp := self._scene.stamp("sound")) != self._stamp:
            self._stamp, sound = stamp, self._scene.get("sound")
            self._speech = np.zeros(0, np.float32)
            if sound:
                self._speech = soxr.resample(sound["speech"].copy(), SAMPLE_RATE, self._rate)
                self._start = round(float(sound["start"]) * self._rate)


@dataclass(frozen=True)
class SoundDevice:
    scene: Scene
    rate: int = 48_000

    PortAudioError: ClassVar = PortAudioError

    @cached_property
    def _devices(self) -> list[dict[str, Any]]:
        """Like PortAudio, it looks once."""
        names = ["bcm2835 Headphones: - (hw:0,0)", "USB PnP Sound Device: Audio (hw:1,0)"]
        present = 1 if self.scene.trouble("microphone") is Trouble.UNPLUGGED else 2
        return [
            {"index": index, "name": name, "max_input_channels": index, "default_samplerate": 44_100.0}
            for index, name in enumerate(names[:present])
        ]

    def query_devices(self) -> list[dict[str, Any]]:
        return self._devices

    def check_input_settings(self, *, device: int, samplerate: int, dtype: str) -> None:
        if samplerate != self.rate:
            raise PortAudioError("Invalid sample rate [PaErrorCode -9997]")

    def InputStream(  # noqa: N802
        self, *, device: int, samplerate: int, channels: int, dtype: str, latency: float
    ) -> InputStream:
        self.check_input_settings(device=device, samplerate=samplerate, dtype=dtype)
        return InputStream(self.scene, samplerate)
