"""Notices a face at the door, at little cost: the detector runs only after motion, and nobody is identified."""

import math

from trilatch.errors import PoorSampleError
from trilatch.recognition.recognizer import Recognizer
from trilatch.terminal.sight import Sight
from trilatch.traits import Trait

GLANCE_SECONDS = 0.5


class Lookout:
    def __init__(self, sight: Sight) -> None:
        self.face_since: float | None = None  # when the face that is still in view appeared
        self._sight = sight
        self._glanced_at = -math.inf

    def glance(self, recognizer: Recognizer, now: float) -> None:
        frame = self._sight.latest()
        if frame is None or Trait.FACE not in recognizer.modules:
            self.face_since = None
        elif self._sight.moved_at > self._glanced_at and now - self._glanced_at >= GLANCE_SECONDS:
            self._glanced_at = now
            try:
                recognizer.modules[Trait.FACE].front_end.prepare(frame[None])
            except PoorSampleError:
                self.face_since = None
            else:
                self.face_since = self.face_since or now
