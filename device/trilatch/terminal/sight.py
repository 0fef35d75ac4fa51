"""The camera's last few frames. One thread adds them, and any may read."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from trilatch.traits import Array, Sample

BURST = 8  # frames, which the liveness check needs
MOTION_STEP = 8  # pixels between those that are compared
MOTION_LEVELS = 16  # grey levels by which a pixel must change; above a dim camera's noise
MOTION_SHARE = 0.01  # of the picture; a head at two metres covers more
STALE_SECONDS = 2.0


class Sight:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.moved_at = -math.inf
        self._clock = clock
        self._frames: tuple[tuple[float, Array], ...] = ()
        self._backdrop: Array | None = None

    def add(self, frame: Array) -> None:
        now = self._clock()
        self._frames = (*self._frames[1 - BURST :], (now, frame))
        # Against the picture at the last motion, not the last frame, so that slow movement adds up.
        coarse = frame[::MOTION_STEP, ::MOTION_STEP, 1].astype(np.int16)
        if self._backdrop is None or (np.abs(coarse - self._backdrop) > MOTION_LEVELS).mean() > MOTION_SHARE:
            self._backdrop, self.moved_at = coarse, now

    def latest(self) -> Array | None:
        frames = self._frames
        return frames[-1][1] if frames and self._clock() - frames[-1][0] < STALE_SECONDS else None

    def burst(self, since: float) -> Sample | None:
        """Consecutive frames, once there are enough from after `since`."""
        frames = [frame for time, frame in self._frames if time > since]
        if len(frames) < BURST:
            return None
        # Cameras repeat frames in poor light. A repeat shows nothing new, and would look like a photograph.
        news = [new for old, new in pairwise(frames) if not np.array_equal(old, new)]
        return np.stack([frames[0], *news])
