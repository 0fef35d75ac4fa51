"""What is before the simulated camera and microphone. It lives in a folder, as their drivers run in other processes."""

import time
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from trilatch.packing import pack, unpack
from trilatch.traits import Array, Sample


class Trouble(StrEnum):
    UNPLUGGED = "unplugged"
    HUNG = "hung"  # calls never return, whatever their timeout
    STALLED = "stalled"  # camera: frames stop, and a capture times out
    OVERFLOW = "overflow"  # microphone: one block is lost
    MUTED = "muted"  # microphone: all zeros


@dataclass(frozen=True)
class Scene:
    folder: Path

    def show(self, frames: Sample | None) -> None:
        """Frames play forwards, then backwards, and so on. None is an empty doorway."""
        self._put("sight", {} if frames is None else {"frames": frames})

    def say(self, speech: Sample | None) -> None:
        """Speech starts now and plays once. None cuts it short."""
        self._put("sound", {} if speech is None else {"speech": speech, "start": np.array(time.monotonic())})

    def set_trouble(self, part: str, trouble: Trouble | None) -> None:
        """`part` is "camera" or "microphone"."""
        self._put(part, {trouble.value: np.array(True)} if trouble else {})

    def trouble(self, part: str) -> Trouble | None:
        return next(map(Trouble, self.get(part)), None)

    def stamp(self, name: str) -> tuple[int, int] | None:
        """Changes whenever the content does."""
        path = self.folder / name
        return (status.st_ino, status.st_mtime_ns) if path.exists() and (status := path.stat()) else None

    def get(self, name: str) -> dict[str, Array]:
        path = self.folder / name
        return unpack(path.read_bytes()) if path.exists() else {}

    def _put(self, name: str, arrays: dict[str, Array]) -> None:
        draft = self.folder / f"{name}.draft"
        draft.write_bytes(pack(arrays))
        draft.replace(self.folder / name)
