"""From a photo or a burst of frames to the best views of one face."""

from dataclasses import dataclass

import numpy as np

from trilatch.errors import PoorSampleError
from trilatch.recognition.face import liveness, motion, quality
from trilatch.recognition.face.detection import Box, Detector
from trilatch.recognition.face.imaging import highlights
from trilatch.recognition.face.landmarks import Landmarker
from trilatch.recognition.face.view import View
from trilatch.recognition.models import Models
from trilatch.recognition.submodule import FrontEnd, Prepared
from trilatch.traits import Array, Sample

MOST_FRAMES = 12  # of a longer burst, these are taken evenly
MOST_SEARCHES = 3  # frames of a burst that are searched in vain before giving up
BEST_VIEWS = 3
BLACK = 10  # grey level of the highlights, below which a frame is not searched
DIM = 50  # below this, darkness is the likely reason for finding nobody
LEAST_EYE_DISTANCE = 14  # pixels; about a face 35 pixels wide
RIVAL = 0.9  # a second face this prominent, next to the first, leaves it open who is asking


@dataclass(frozen=True, kw_only=True)
class PreparedFace(Prepared):
    views: tuple[View, ...]  # best first; `quality` is that of the best
    cues: liveness.Cues | None = None  # what `live` was judged by


class FaceFrontEnd(FrontEnd[PreparedFace]):
    measures = quality.MEASURES

    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self.detector, self.landmarker = Detector(models), Landmarker(models)

    def prepare(self, sample: Sample) -> PreparedFace:
        views = _usable(self._track(sample))
        measures = [quality.measure(view) for view in views]
        best, *others = sorted(range(len(views)), key=lambda n: -measures[n].sum())
        if not measures[best][self.measures.index("light")]:
            raise PoorSampleError("too dark")
        # Only one face is both matched and judged, so a live stranger can't vouch for a picture shown in turn.
        same = motion.in_register(views[best], [views[n] for n in others])
        cues = liveness.measure([change for _, change in same])
        kept = (views[best], *(view for view, _ in same))[:BEST_VIEWS]
        return PreparedFace(quality=measures[best], live=liveness.judge(cues), views=kept, cues=cues)

    def _track(self, sample: Sample) -> list[View]:
        """The face in each frame that shows it."""
        chosen = np.linspace(0, len(sample) - 1, min(len(sample), MOST_FRAMES)).round().astype(int)
        levels = {index: highlights(sample[index]) for index in chosen}
        brightest = max(levels.values(), default=0)
        # Infrared cameras blink their lamp, so that every other frame is dark.
        frames = [sample[index] for index, level in levels.items() if level >= max(BLACK, brightest / 3)]
        views: list[View] = []
        failures: list[PoorSampleError] = []
        for n, frame in enumerate(frames):
            view = self.landmarker.follow(frame, views[-1]) if views else None
            # Searching is dear, so after each failure a part of the burst is passed over.
            if view is None and len(failures) * len(frames) <= n * MOST_SEARCHES:
                try:
                    view = self._find(frame)
                except PoorSampleError as failure:
                    failures.append(failure)
            if view is not None:
                views.append(view)
        if not views:
            raise PoorSampleError("too dark") if brightest < DIM else failures[-1]
        return views

    def _find(self, frame: Array) -> View:
        for boxes in self.detector.search(frame):
            found: list[tuple[float, View]] = []
            for prominence, box in sorted(((_prominence(box, frame), box) for box in boxes), key=lambda each: -each[0]):
                if found and prominence < RIVAL * found[0][0]:
                    break
                if view := self.landmarker.fit(frame, box):
                    if found:
                        raise PoorSampleError("more than one face")
                    found.append((prominence, view))
            if found:
                return found[0][1]
        raise PoorSampleError("no face")


def _usable(views: list[View]) -> list[View]:
    if not (near := [view for view in views if view.eye_distance >= LEAST_EYE_DISTANCE]):
        raise PoorSampleError("too far away")
    if not (whole := [view for view in near if view.in_frame]):
        raise PoorSampleError("face partly out of view")
    return whole


def _prominence(box: Box, frame: Array) -> float:
    """The person at the door is the one who is nearest, and in the middle."""
    extent = np.array(frame.shape[1::-1])
    return float(box.width * np.exp(-2 * np.linalg.norm(box.centre - extent / 2) / extent.max()))
